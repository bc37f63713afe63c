// Takes a part of a signal through the FFT's remaining stages, the filter's response and back,
// in shared memory; or only one way. Twin: leaf in internal/arith/fft/fft.go.

#include "butterfly.glsl"

// Short parts leave most of a full group idle, so they have a smaller one.
#if TILE > 0
#undef THREADS
#undef LEAF
#define THREADS TILE
#define LEAF SHORT_LEAF
#endif

layout(local_size_x = THREADS) in;

layout(std430, binding = 2) readonly buffer Response { vec2 response[]; };

uniform int size; // of a part: a power of 2
uniform bool goesForward, goesBack;

shared vec2 part[LEAF];

void radix4(int quarter, bool isForward) {
    for (int n = int(gl_LocalInvocationID.x); n < size / 4; n += THREADS) BUTTERFLY(part, 0, n, quarter, isForward)
    barrier();
}

void radix2(inout vec2 a, inout vec2 b) {
    vec2 sum = plus(a, b);
    b = minus(a, b);
    a = sum;
}

void main() {
    int thread = int(gl_LocalInvocationID.x), first = int(gl_WorkGroupID.x) * size;
    int start = signalAt(SLICE, PAIR) + first, odd = findLSB(size) % 2;
    for (int k = thread; k < size; k += THREADS) part[k] = signals[start + k];
    barrier();

    for (int quarter = goesForward ? size / 4 : 0; quarter > 0; quarter /= 4) radix4(quarter, true);
    for (int k = 2 * thread; k < size; k += 2 * THREADS) {
        vec2 a = part[k], b = part[k + 1];
        if (odd == 1) radix2(a, b);
        if (goesForward && goesBack) {
            a = times(a, response[first + k]);
            b = times(b, response[first + k + 1]);
            if (odd == 1) radix2(a, b);
        }
        part[k] = a;
        part[k + 1] = b;
    }
    barrier();
    for (int quarter = goesBack ? 1 << odd : size; 4 * quarter <= size; quarter *= 4) radix4(quarter, false);

    for (int k = thread; k < size; k += THREADS) signals[start + k] = part[k];
}
