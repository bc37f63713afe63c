// Makes a signal of each two lines.

#include "paired.glsl"

float sampleOf(int line) { return exists(line) && isInside(line) ? samples[sampleAt(line)] : 0.0; }

void main() {
    if (POINT < points) signals[signalAt(0, PAIR) + POINT] = vec2(sampleOf(lineOf(0)), sampleOf(lineOf(1)));
}
