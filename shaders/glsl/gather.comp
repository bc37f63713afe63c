// Adds some spokes' terms to the grids of some frequencies. A thread has one cell, and adds the terms that reach it
// in the spokes' order. Twin: spreadGo in internal/arith/linogram/loops.go.

#include "spokes.glsl"

uniform ivec2 range; // of the spokes
uniform bool isFirst;

void main() {
    int cell = int(gl_GlobalInvocationID.x), at = signalAt(SLICE, PAIR) + cell;
    if (cell >= points) return;
    int low = range.x;
    for (int high = range.y; low < high;) {
        int middle = (low + high) >> 1;
        if (wholePart(positionOf(middle), SLOPE_BITS) + WIDTH <= cell) low = middle + 1;
        else high = middle;
    }
    precise vec2 sum = isFirst ? vec2(0.0) : signals[at];
    for (int spoke = low; spoke < range.y; spoke++) {
        uvec2 position = positionOf(spoke);
        int tap = cell - wholePart(position, SLOPE_BITS);
        if (tap < 0) break;
        sum += spectra[termsAt() + spokes[spoke].view] * taps[tapsAt(position) + tap];
    }
    signals[at] = sum;
}
