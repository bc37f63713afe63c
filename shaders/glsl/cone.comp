// The kernel for fan and cone beams. A thread adds some views to DEPTH voxels of
// one column, which share their horizontal position and their weight.
// Twins: internal/arith/vector/cone.go.

#include "block.glsl"
#include "band.glsl"
#include "reciprocal.glsl"

// vector.Fan
struct Fan {
    float cosine[GROUP], sine[GROUP], nearCosine[GROUP], nearSine[GROUP], weight[GROUP], center[GROUP];
};

layout(std430, binding = 3) readonly buffer Fans { Fan fans[]; };
layout(std430, binding = 4) readonly buffer Filtered { float filtered[]; }; // (view, row, column)

uniform int size;         // of the whole slice
uniform int stored, rows; // of filtered
uniform int topRow;       // the detector row of its first
uniform int firstSlice;
uniform vec3 across, down; // vector.Axis
uniform bool isCone;

shared vec4 directions[BLOCK]; // cosine, sine, and both over the source's distance
shared float weights[BLOCK];

// split returns the fractional and the whole part of a position, after clamping it.
float split(vec3 axis, float offset, out int whole) {
    precise float position = min(max(offset + axis.x, axis.y), axis.z);
    whole = int(position);
    precise float fraction = position - float(whole);
    return fraction;
}

struct Tap {
    int at; // the column's sample in the first row
    float a, b, rise;
};

Tap aim(int view, vec2 p) {
    vec4 d = directions[view];
    precise float depth = (p.y * d.z - p.x * d.w) + 1.0;
    precise float rise = reciprocal(depth), offset = (p.x * d.x + p.y * d.y) * rise;
    int column;
    precise float weight = (rise * rise) * weights[view], b = split(across, offset, column) * weight, a = weight - b;
    return Tap(view * rows * stored + column - int(across.y), a, b, rise);
}

float blend(Tap tap, int row) {
    int at = tap.at + min(row, rows - 1) * stored; // a row past the last has no weight
    precise float value = filtered[at] * tap.a + filtered[at + 1] * tap.b;
    return value;
}

float term(Tap tap, int slice) {
    if (!isCone) return blend(tap, slice);
    precise float offset = (float(firstSlice + slice) - down.x) * tap.rise;
    int row;
    float fraction = split(down, offset, row), upper = blend(tap, row - topRow), lower = blend(tap, row + 1 - topRow);
    precise float value = upper + fraction * (lower - upper);
    return value;
}

void main() {
    if (THREAD < views) {
        int group = (firstView + THREAD) / GROUP, i = THREAD % GROUP;
        directions[THREAD] = vec4(fans[group].cosine[i], fans[group].sine[i], fans[group].nearCosine[i], fans[group].nearSine[i]);
        weights[THREAD] = fans[group].weight[i];
    }
    barrier();

    ivec2 own = ivec2(gl_LocalInvocationID.xy), pixel = corners[TILE_NUMBER] + own;
    if (!isInside(own)) return;
    vec2 p = vec2(2 * pixel - (size - 1)) * vec2(0.5, -0.5);
    int first = int(gl_WorkGroupID.y) * DEPTH;
    precise float total[DEPTH], sum[DEPTH];
    for (int z = 0; z < DEPTH; z++) total[z] = totals[totalAt(own, min(first + z, slices - 1))];
    for (int group = 0; group < views; group += GROUP) {
        for (int z = 0; z < DEPTH; z++) sum[z] = 0.0;
        for (int view = group; view < min(group + GROUP, views); view++) {
            Tap tap = aim(view, p);
            for (int z = 0; z < DEPTH; z++) {
                if (first + z < slices) sum[z] += term(tap, first + z);
            }
        }
        for (int z = 0; z < DEPTH; z++) total[z] += sum[z];
    }
    for (int z = 0; z < DEPTH; z++) {
        if (first + z < slices) totals[totalAt(own, first + z)] = total[z];
    }
}
