// Sums shifted lines: those of a volume into a sample of a sheared view, or sheared views into a pixel.
// Twin: combineGo in internal/arith/rays/shear.go.

#include "sheared.glsl"

uniform int firstTurned; // the first view of the table whose lines are the columns

Value pixel(bool isTurned, int line, int place, int slice) {
    if (place < inside[line].x || place >= inside[line].y) return Value(0.0);
    return shorten(volume[(isTurned ? place * side + line : line * side + place) * slices + slice]);
}

Value forward(int view, int at, int slice) {
    precise Value first = Value(0.0), second = Value(0.0);
    for (int line = 0; line < side; line++) {
        int shift = shifts[view * side + line], place = at + (shift >> 8);
        vec2 weights = weightsOf(shift);
        first += weights.x * pixel(view >= firstTurned, line, place, slice);
        second += weights.y * pixel(view >= firstTurned, line, place + 1, slice);
    }
    precise Value sum = first + second;
    return sum;
}

Value back(int from, int to, int line, int place, int slice) {
    precise Value first = Value(0.0), second = Value(0.0);
    for (int view = from; view < to; view++) {
        int shift = shifts[line * allViews + view], at = (view * samples + place + (shift >> 8)) * slices + slice;
        vec2 weights = weightsOf(shift);
        first += weights.x * sheared[at];
        second += weights.y * sheared[at + slices];
    }
    precise Value sum = first + second;
    return sum;
}

void main() {
    if (NUMBER >= range.y) return;
    int number = NUMBER / slices, slice = NUMBER - number * slices;
    if (!isBack) {
        sheared[NUMBER] = forward(number / samples, number % samples, slice);
        return;
    }
    int x = number % side, y = number / side;
    precise Value sum = Value(0.0);
    if (x >= inside[y].x && x < inside[y].y) sum = back(0, firstTurned, y, x, slice) + back(firstTurned, allViews, x, y, slice);
    volume[NUMBER] = sum;
}
