// Projects a volume from a point source. A thread follows one ray through every line.
// Twins: gatherGo, blendGo and ToRows in internal/arith/rays.

#include "rays.glsl"

// A cone's volume may be in several parts. This one has some rows of its slices and the row after them, and each ray's
// sum goes on from the part before. So the rays that run up the rows take the parts in the opposite order.
uniform ivec2 owned;
uniform int order; // of the rays that take this part now: 1 down, -1 up, or 0 for all
uniform bool isFirst, isLast;

// fetch gives the two samples of a slice between which a ray crosses a line, and returns their weights.
vec2 fetch(Ray ray, int line, int slice, out Value first, out Value second) {
    int position = ray.origin + line * ray.slope, place = position >> RAY_BITS;
    ivec2 within = inside[line], strides = (ray.lines == 0 ? ivec2(side, 1) : ivec2(1, side)) * slices;
    int at = line * strides.x + place * strides.y + slice - owned.x * side * slices;
    first = second = Value(0.0);
    if (place >= within.x && place < within.y) first = volume[at];
    if (place + 1 >= within.x && place + 1 < within.y) second = volume[at + strides.y];
    return weightsOf(position >> (RAY_BITS - 8));
}

Value flatSum(Ray ray, int slice) {
    precise Value total = Value(0.0);
    for (int band = 0; band < side; band += BAND) {
        precise Value sum = Value(0.0), other = Value(0.0);
        for (int line = band; line < min(band + BAND, side); line++) {
            Value first, second;
            vec2 weights = fetch(ray, line, slice, first, second);
            sum += weights.x * shorten(first);
            other += weights.y * shorten(second);
        }
        total += sum + other;
    }
    return total;
}

Value blend(Ray ray, int line, int slice) {
    Value first, second;
    vec2 weights = fetch(ray, line, slice, first, second);
    precise Value value = weights.x * first + weights.y * second;
    return value;
}

bool runsUp(Ray ray) { return ray.lines == 1 && ray.slope < 0; }

// crossing returns the first line on which a ray has passed the border above a row.
int crossing(Ray ray, int row) {
    if (ray.lines == 0) return row;
    int low = 0;
    for (int high = side; low < high;) {
        int middle = (low + high) >> 1;
        if (clamp((ray.origin + middle * ray.slope) >> RAY_BITS, 0, side - 1) < row != runsUp(ray)) low = middle + 1;
        else high = middle;
    }
    return low;
}

Value coneSum(int number, int row, Value before) {
    Ray ray = rays[number];
    precise Value total = before;
    precise float to = planeSlice + float(pad);
    ivec2 ends = order == 0 ? ivec2(0, side) : ivec2(crossing(ray, owned.x), crossing(ray, owned.y));
    for (int line = min(ends.x, ends.y); line < max(ends.x, ends.y); line++) {
        int slice;
        precise float apart = aim(row, planeRow, depthOf(number, line), to, lastSlice, 0.0, slice), next = apart - 1.0;
        if (slice >= 0 && slice < slices) total += triangle(apart, 1.0) * blend(ray, line, slice);
        if (slice >= -1 && slice + 1 < slices) total += triangle(next, 1.0) * blend(ray, line, slice + 1);
    }
    return total;
}

void main() {
    if (NUMBER >= range.y) return;
    int number = firstRay + NUMBER / rows, row = NUMBER % rows;
    Ray ray = rays[number];
    if (order == (runsUp(ray) ? 1 : -1)) return;
    precise Value value = Value(0.0);
    if (ray.lines < 2 && isCone) {
        value = coneSum(number, row, isFirst ? value : views[NUMBER]);
        if (isLast) value = (value * ray.path) * obliquity[number % columns * rows + row];
    } else if (ray.lines < 2) {
        value = flatSum(ray, row) * ray.path;
    }
    views[NUMBER] = value;
}
