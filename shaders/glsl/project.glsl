// What all the projector's shaders share. Twins: internal/arith/rays.

#include "range.glsl"

// A thread takes four slices where it can. A cone's takes one.
#if SLICES == 4
#define Value vec4
#else
#define Value float
#endif

layout(std430, binding = 0) buffer Volume { Value volume[]; }; // (row, column, slice)
layout(std430, binding = 1) buffer Views { Value views[]; };   // (view, column, row)
layout(std430, binding = 2) readonly buffer Inside { ivec2 inside[]; };

uniform int side, columns, slices, rows; // the last two count values
uniform int pad;                         // before what is stretched

// weightsOf returns the weights of a position with eight fraction bits.
vec2 weightsOf(int position) { return vec2(256 - (position & 255), position & 255) * (1.0 / 256.0); }

Value shorten(Value x) {
    precise Value wide = x * SPLITTER, rounded = wide - (wide - x);
    return rounded;
}

// aim returns how far the triangle of a stretch's sample i peaks beyond its first tap, which it gives without the pad.
float aim(int i, float from, float step, float to, float high, float lead, out int first) {
    precise float position = min(max((float(i) - from) * step + to, 0.0), high);
    int whole = int(position);
    first = whole - pad;
    precise float apart = (position - float(whole)) + lead;
    return apart;
}

float triangle(float apart, float narrow) {
    precise float weight = max(1.0 - abs(apart) * narrow, 0.0);
    return weight;
}
