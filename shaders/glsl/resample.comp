// Resamples a pair of filtered views at the pixels of a line of the slice.
// Twin: resampleGo in internal/arith/linogram/loops.go.

#include "signals.glsl"
#include "fixed.glsl"

layout(local_size_x = THREADS) in;

// linogram.View
struct Resampling {
    uint originLow, originHigh;
    int step;
    float weight;
};

layout(std430, binding = 1) readonly buffer Views { Resampling viewTable[]; };
layout(std430, binding = 2) writeonly buffer Work { vec2 work[]; }; // (slice, signal, point)

uniform ivec2 used; // columns; the others are zero
uniform int along;  // points

float filtered(int view, int column) {
    return column >= used.x && column < used.y ? signals[signalAt(SLICE, PAIR) + left + column][view % 2] : 0.0;
}

float resampled(int view, int point) {
    if (view >= views) return 0.0;
    Resampling r = viewTable[firstView + view];
    uvec2 position = addProduct(uvec2(r.originLow, r.originHigh), point, r.step);
    int column = wholePart(position, POSITION_BITS);
    float a = filtered(view, column - 1), b = filtered(view, column), c = filtered(view, column + 1);
    precise float fraction = float(int(position.x) & ((1 << POSITION_BITS) - 1)) * POSITION_UNIT;
    precise float rise = b - a, bend = (c - b) - rise, slope = (rise + rise) + fraction * bend;
    precise float value = ((a + b) + fraction * slope) * r.weight;
    return value;
}

void main() {
    int point = int(gl_GlobalInvocationID.x);
    if (point >= along) return;
    work[(SLICE * SIGNALS + PAIR) * along + point] = vec2(resampled(2 * PAIR, point), resampled(2 * PAIR + 1, point));
}
