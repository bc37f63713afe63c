// Weighs pairs of lines, pads them into signals, and takes their leaky difference.
// Twins: weigh and padAndDifference in cpu/filter.go.

#include "signals.glsl"

layout(local_size_x = THREADS) in;

layout(std430, binding = 1) readonly buffer Lines { float lines[]; };
layout(std430, binding = 2) readonly buffer Redundancy { float redundancy[]; }; // of this block
layout(std430, binding = 3) readonly buffer Cosines { float cosines[]; };       // of this job

uniform bool padEdge;
uniform float leak;
// The distances between the tables' rows: 0 if all share one, and -1 if there is no table.
uniform int redundancyPitch, cosinePitch;
uniform int firstRow; // where this batch starts among the job's rows

float weighed(int view, int column) {
    if (view >= views) return 0.0;
    precise float value = lines[lineAt(SLICE, view) * columns + column];
    if (redundancyPitch >= 0) value *= redundancy[view * redundancyPitch + column];
    if (cosinePitch >= 0) value *= cosines[(firstRow + SLICE) * cosinePitch + column];
    return value;
}

vec2 padded(int point) {
    int column = (point & (points - 1)) - left, nearest = clamp(column, 0, columns - 1);
    return column == nearest || padEdge ? vec2(weighed(2 * PAIR, nearest), weighed(2 * PAIR + 1, nearest)) : vec2(0.0);
}

void main() {
    int point = int(gl_GlobalInvocationID.x);
    if (point >= points) return;
    vec2 previous = padded(point - 1);
    precise vec2 difference = (padded(point) - previous) + leak * previous;
    signals[signalAt(SLICE, PAIR) + point] = difference;
}
