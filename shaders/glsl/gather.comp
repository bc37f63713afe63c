// Adds some spokes' terms to the grids of some frequencies. A thread has one cell, and adds the terms that reach it
// in the spokes' order. Twin: spreadGo in internal/arith/linogram/loops.go.

#include "signals.glsl"
#include "fixed.glsl"

layout(local_size_x = THREADS) in;

// linogram.Spoke
struct Spoke {
    int slope, view, at;
};

layout(std430, binding = 1) readonly buffer Spokes { Spoke spokes[]; };
layout(std430, binding = 2) readonly buffer Spectra { vec2 spectra[]; }; // (slice, frequency, view)
layout(std430, binding = 3) readonly buffer Taps { float taps[]; };

uniform ivec2 range; // of the spokes
uniform bool isFirst;
uniform int firstFrequency, frequencies, allViews;
uniform ivec2 origin;

uvec2 positionOf(int spoke) { return addProduct(uvec2(origin), firstFrequency + PAIR, spokes[spoke].slope); }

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
    int terms = (SLICE * frequencies + firstFrequency + PAIR) * allViews;
    for (int spoke = low; spoke < range.y; spoke++) {
        uvec2 position = positionOf(spoke);
        int tap = cell - wholePart(position, SLOPE_BITS);
        if (tap < 0) break;
        int fraction = int(position.x >> (SLOPE_BITS - FRACTION_BITS)) & ((1 << FRACTION_BITS) - 1);
        sum += spectra[terms + spokes[spoke].view] * taps[fraction * WIDTH + tap];
    }
    signals[at] = sum;
}
