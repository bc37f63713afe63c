// Starts a band of the slices with their columns, or completes it with their rows.
// Twins: storeColumns and addRows in cpu/fourier.go, and finishGo in internal/arith/linogram/loops.go.

#include "band.glsl"

layout(std430, binding = 3) readonly buffer Lines { vec2 lines[]; }; // (slice, signal, point)

uniform bool alongRows;
uniform int firstBlock, blocks;
uniform int along, firstPoint;
uniform float rounder, gain;

void main() {
    ivec2 own = ivec2(gl_LocalInvocationID.xy), pixel = corners[TILE_NUMBER] + own;
    if (!isInside(own)) return;
    int slice = int(gl_WorkGroupID.y), line = alongRows ? pixel.y : pixel.x, index = totalAt(own, slice);
    int signal = (slice * blocks + (line >> 5) - firstBlock) * 16 + (line & 15);
    precise float value = lines[signal * along + firstPoint + (alongRows ? pixel.x : pixel.y)][line >> 4 & 1];
    if (alongRows) value = (((totals[index] + value) + rounder) - rounder) * gain;
    totals[index] = value;
}
