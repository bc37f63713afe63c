// Stores the two lines of each signal, or adds them. Twin: finishGo in internal/arith/linogram/loops.go.

#include "paired.glsl"

uniform bool adds;
uniform float rounder;

void main() {
    for (int part = 0; part < 2; part++) {
        int line = lineOf(part);
        if (!exists(line)) return;
        precise float value = signals[signalAt(0, PAIR) + POINT][part];
        if (adds) value = ((samples[sampleAt(line)] + value) + rounder) - rounder;
        samples[sampleAt(line)] = isInside(line) ? value : 0.0;
    }
}
