// Adds the products on some lines to the sum of their place. Twin: Dot in internal/arith/formula/blocks.go.

#include "range.glsl"

layout(std430, binding = 0) buffer Sums { float sums[]; };
layout(std430, binding = 1) readonly buffer First { float first[]; };
layout(std430, binding = 2) readonly buffer Second { float second[]; };

uniform ivec2 lines;
uniform int samples; // on a line

void main() {
    if (NUMBER >= range.y) return;
    precise float sum = sums[NUMBER];
    for (int at = lines.x * samples + NUMBER; at < lines.y * samples; at += samples) {
        sum += (first[at] * second[at] + ROUNDER) - ROUNDER;
    }
    sums[NUMBER] = sum;
}
