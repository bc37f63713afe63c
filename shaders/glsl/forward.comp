// Projects a volume from a point source. A thread follows one ray through every line.
// Twins: gatherGo, blendGo and ToRows in internal/arith/rays.

#include "rays.glsl"

// fetch gives the two samples of a slice between which a ray crosses a line, and returns their weights.
vec2 fetch(Ray ray, int line, int slice, out Value first, out Value second) {
    int position = ray.origin + line * ray.slope, place = position >> RAY_BITS;
    ivec2 within = inside[line], strides = (ray.lines == 0 ? ivec2(side, 1) : ivec2(1, side)) * slices;
    int at = line * strides.x + place * strides.y + slice;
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

Value coneSum(int number, int row) {
    Ray ray = rays[number];
    precise Value total = Value(0.0);
    precise float to = planeSlice + float(pad);
    for (int line = 0; line < side; line++) {
        int slice;
        precise float apart = aim(row, planeRow, depthOf(number, line), to, lastSlice, 0.0, slice), next = apart - 1.0;
        if (slice >= 0 && slice < slices) total += triangle(apart, 1.0) * blend(ray, line, slice);
        if (slice >= -1 && slice + 1 < slices) total += triangle(next, 1.0) * blend(ray, line, slice + 1);
    }
    return total;
}

void main() {
    if (NUMBER >= range.y) return;
    int number = NUMBER / rows, row = NUMBER - number * rows;
    Ray ray = rays[number];
    precise Value value = Value(0.0);
    if (ray.lines < 2 && isCone) value = (coneSum(number, row) * ray.path) * obliquity[number % columns * rows + row];
    else if (ray.lines < 2) value = flatSum(ray, row) * ray.path;
    views[NUMBER] = value;
}
