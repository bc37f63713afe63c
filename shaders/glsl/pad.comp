// Pads pairs of lines into signals, and takes their leaky difference.
// Twin: padAndDifference in cpu/filter.go.

#include "signals.glsl"

layout(local_size_x = THREADS) in;

layout(std430, binding = 1) readonly buffer Lines { float lines[]; };

uniform bool padEdge;
uniform float leak;

vec2 padded(int point) {
    int column = (point & (points - 1)) - left, nearest = clamp(column, 0, columns - 1);
    if (column != nearest && !padEdge) return vec2(0.0);
    int at = lineAt(SLICE, 2 * PAIR) * columns + nearest;
    return vec2(lines[at], 2 * PAIR + 1 < views ? lines[at + columns] : 0.0);
}

void main() {
    int point = int(gl_GlobalInvocationID.x);
    if (point >= points) return;
    vec2 previous = padded(point - 1);
    precise vec2 difference = (padded(point) - previous) + leak * previous;
    signals[signalAt(SLICE, PAIR) + point] = difference;
}
