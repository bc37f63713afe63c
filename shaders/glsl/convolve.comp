// Takes a part of a signal through the FFT's remaining stages, the filter's
// response and back, in shared memory. Twin: leaf in internal/arith/fft/fft.go.

#include "butterfly.glsl"

layout(local_size_x = THREADS) in;

layout(std430, binding = 2) readonly buffer Response { vec2 response[]; };

uniform int size; // of a part: points divided by a power of 4

shared vec2 part[LEAF];

void radix4(int quarter, bool isForward) {
    for (int n = int(gl_LocalInvocationID.x); n < size / 4; n += THREADS) BUTTERFLY(part, 0, n, quarter, isForward)
    barrier();
}

void main() {
    int thread = int(gl_LocalInvocationID.x), first = int(gl_WorkGroupID.x) * size;
    int start = signalAt(SLICE, PAIR) + first, odd = findLSB(size) % 2;
    for (int k = thread; k < size; k += THREADS) part[k] = signals[start + k];
    barrier();

    for (int quarter = size / 4; quarter > 0; quarter /= 4) radix4(quarter, true);
    for (int k = 2 * thread; k < size; k += 2 * THREADS) {
        vec2 a = part[k], b = part[k + 1];
        vec2 c = times(odd == 1 ? plus(a, b) : a, response[first + k]);
        vec2 d = times(odd == 1 ? minus(a, b) : b, response[first + k + 1]);
        part[k] = odd == 1 ? plus(c, d) : c;
        part[k + 1] = odd == 1 ? minus(c, d) : d;
    }
    barrier();
    for (int quarter = 1 << odd; 4 * quarter <= size; quarter *= 4) radix4(quarter, false);

    for (int k = thread; k < size; k += THREADS) signals[start + k] = part[k];
}
