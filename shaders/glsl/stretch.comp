// Sharpens sheared views and stretches them to the detector's columns, or does the transpose.
// Twin: stretchGo in internal/arith/rays/cone.go.

#include "sheared.glsl"

Value sharpened(int view, Value before, Value own, Value after) {
    precise Value value = table[view].own * own + table[view].beside * (before + after);
    return value;
}

// source returns a sample of what is stretched.
Value source(int view, int i, int slice) {
    if (isBack) return i >= 0 && i < columns ? views[(table[view].view * columns + i) * slices + slice] : Value(0.0);
    if (i < 0 || i >= samples) return Value(0.0);
    int at = (view * samples + i) * slices + slice;
    return sharpened(view, i > 0 ? sheared[at - slices] : Value(0.0), sheared[at], i + 1 < samples ? sheared[at + slices] : Value(0.0));
}

Value stretched(Stretch s, int view, int i, int slice) {
    int first;
    precise float apart = aim(i, s.from, s.step, s.to, s.high, s.lead, first), next = apart - 1.0;
    precise Value sum = Value(0.0);
    sum += triangle(apart, s.narrow) * source(view, first, slice);
    sum += triangle(next, s.narrow) * source(view, first + 1, slice);
    return sum;
}

void main() {
    if (NUMBER >= range.y) return;
    int number = NUMBER / slices, slice = NUMBER - number * slices, count = isBack ? samples : columns;
    int view = number / count, i = number - view * count;
    if (isBack) {
        Stretch s = table[view].toSheared;
        sheared[NUMBER] = shorten(sharpened(view, stretched(s, view, i - 1, slice), stretched(s, view, i, slice), stretched(s, view, i + 1, slice)));
    } else {
        views[(table[view].view * columns + i) * slices + slice] = stretched(table[view].toColumns, view, i, slice);
    }
}
