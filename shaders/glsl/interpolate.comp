// Takes each spoke's term from the grid of a frequency. Twin: interpolateGo in internal/arith/linogram/loops.go.

#include "spokes.glsl"

uniform int count; // of the spokes

vec2 weighted(uvec2 position, int tap) {
    int cell = wholePart(position, SLOPE_BITS) + tap;
    precise vec2 product = (cell >= 0 && cell < points ? signals[signalAt(0, PAIR) + cell] : vec2(0.0)) * taps[tapsAt(position) + tap];
    return product;
}

void main() {
    int spoke = int(gl_GlobalInvocationID.x);
    if (spoke >= count) return;
    uvec2 position = positionOf(spoke);
    precise vec2 term = (weighted(position, 0) + weighted(position, 2)) + (weighted(position, 1) + weighted(position, 3));
    spectra[termsAt() + spokes[spoke].view] = term;
}
