// The places of a half of the views on the grids of some frequencies.

#include "signals.glsl"
#include "fixed.glsl"

layout(local_size_x = THREADS) in;

// linogram.Spoke
struct Spoke {
    int slope, view, at;
};

layout(std430, binding = 1) readonly buffer Spokes { Spoke spokes[]; };
layout(std430, binding = 2) buffer Spectra { vec2 spectra[]; }; // (slice, frequency, view)
layout(std430, binding = 3) readonly buffer Taps { float taps[]; };

uniform int firstFrequency, frequencies, allViews;
uniform ivec2 origin;

uvec2 positionOf(int spoke) { return addProduct(uvec2(origin), firstFrequency + PAIR, spokes[spoke].slope); }

// tapsAt returns where the taps of a position start, and termsAt the terms of the grid's frequency.
int tapsAt(uvec2 position) { return (int(position.x >> (SLOPE_BITS - FRACTION_BITS)) & ((1 << FRACTION_BITS) - 1)) * WIDTH; }
int termsAt() { return (SLICE * frequencies + firstFrequency + PAIR) * allViews; }
