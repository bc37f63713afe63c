// The stage of the FFT that cuts signals in three.
// Twins: forwardThirdsGo and inverseThirdsGo in internal/arith/linogram/loops.go.

#include "butterfly.glsl"

layout(local_size_x = THREADS) in;

uniform int third;
uniform bool isForward;

vec2 scaled(vec2 a, float x) { precise vec2 r = a * x; return r; }

void main() {
    int j = int(gl_GlobalInvocationID.x), at = signalAt(SLICE, PAIR) + j;
    if (j >= third) return;
    vec2 a = signals[at], b = signals[at + third], c = signals[at + 2 * third];
    if (!isForward) {
        b = timesConjugate(b, twiddles[3 * j]);
        c = timesConjugate(c, twiddles[3 * j + 1]);
    }
    vec2 sixty = twiddles[3 * j + 2], both = plus(b, c);
    vec2 middle = minus(a, scaled(both, sixty.x)), side = scaled(minus(b, c), sixty.y);
    signals[at] = plus(a, both);
    signals[at + third] = isForward ? times(minusI(middle, side), twiddles[3 * j]) : plusI(middle, side);
    signals[at + 2 * third] = isForward ? times(plusI(middle, side), twiddles[3 * j + 1]) : minusI(middle, side);
}
