// Adds some sheaves of rays to a volume. A thread has one voxel, and takes from the rays that touch it in their order.
// Twins: scatterGo, shareGo and ToSlices in internal/arith/rays.

#include "rays.glsl"

// rays.Sheaf
struct Sheaf {
    int view, from, to;
    float cosine, sine;
};

layout(std430, binding = 6) readonly buffer Sheaves { Sheaf sheaves[]; };

uniform int firstRow; // of the part of the volume that is bound
uniform ivec2 sheafRange;
uniform bool isTurned; // the lines are the columns
uniform float center, near;

// columnOf tells where a point is seen. It only narrows the search, so it has no twin.
float columnOf(Sheaf s, vec2 point) {
    precise float depth = 1.0 - (point.y * s.cosine + point.x * s.sine) * near;
    precise float column = center + (point.x * s.cosine - point.y * s.sine) * reciprocal(depth);
    return column;
}

// stretched returns what the rows of a ray's column give one slice on a line.
Value stretched(int number, int column, float path, int line, int slice) {
    precise float depth = depthOf(number, line), reach = reciprocal(depth), lead = reach - 1.0;
    precise float to = (planeRow + float(pad)) - lead, twice = reach + reach;
    int row;
    precise float apart = aim(slice, planeSlice, reach, to, lastRow, lead, row);
    precise Value sum = Value(0.0);
    for (int last = row + int(twice); row <= last; row++) {
        if (row >= 0 && row < rows) {
            sum += triangle(apart, depth) * ((views[(number - firstRay) * rows + row] * obliquity[column * rows + row]) * path);
        }
        apart -= 1.0;
    }
    return sum;
}

void main() {
    if (NUMBER >= range.y) return;
    int pixel = NUMBER / slices, slice = NUMBER - pixel * slices;
    ivec2 at = ivec2(pixel % side, firstRow + pixel / side);
    int line = isTurned ? at.x : at.y, place = isTurned ? at.y : at.x;
    if (place < inside[line].x || place >= inside[line].y) return;
    precise vec2 point = vec2(at) - 0.5 * float(side - 1), reach = (1.0 + SLACK) * (isTurned ? vec2(0.0, 1.0) : vec2(1.0, 0.0));
    precise Value total = volume[NUMBER];
    for (int i = sheafRange.x; i < sheafRange.y; i++) {
        Sheaf s = sheaves[i];
        float one = columnOf(s, point - reach), other = columnOf(s, point + reach);
        int from = max(int(ceil(min(one, other))), s.from), to = min(int(floor(max(one, other))) + 1, s.to);
        for (int column = from; column < to; column++) {
            int number = s.view * columns + column;
            Ray ray = rays[number];
            int position = ray.origin + line * ray.slope, second = place - (position >> RAY_BITS);
            if (second != 0 && second != 1) continue;
            precise Value whole;
            if (isCone) whole = stretched(number, column, ray.path, line, slice);
            else whole = views[number * rows + slice] * ray.path;
            if (!isCone) whole = shorten(whole);
            vec2 weights = weightsOf(position >> (RAY_BITS - 8));
            total += (second == 0 ? weights.x : weights.y) * whole;
        }
    }
    volume[NUMBER] = total;
}
