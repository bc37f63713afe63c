// Shifts a box's views and merges them into fewer. A thread makes STRIP columns of one row of them all.
// Twins: merge in cpu/hierarchy.go, and internal/arith/hierarchy/loops.go.

#include "boxes.glsl"

layout(local_size_x = THREADS) in;

// hierarchy.Term and hierarchy.Move
struct Term {
    float weights[SHARES];
    int view, first;
};
struct Move { ivec2 whole, phase; };

layout(std430, binding = 1) writeonly buffer Merged { float merged[]; };
layout(std430, binding = 2) readonly buffer Source { float source[]; };
layout(std430, binding = 3) readonly buffer Terms { Term terms[]; };
layout(std430, binding = 4) readonly buffer Moves { Move moves[]; };
layout(std430, binding = 5) readonly buffer Shifts { float rowTaps[PHASES * ROW_TAPS], columnTaps[]; }; // hierarchy.Taps

uniform int termCount, mergedViews;
uniform bool isFirst; // the source is the filtered views, in (view, row, column) order
uniform bool isFan;

// Beyond a window, the samples at its edges repeat.
float sampleOf(Box from, int view, ivec2 place) {
    ivec2 at = clamp(place - from.corner, ivec2(0), from.extent - 1);
    return source[from.start + view * from.extent.x * from.extent.y + (isFirst ? at.y * from.extent.x + at.x : at.x * from.extent.y + at.y)];
}

// downGo
float down(Box from, int view, ivec2 place, int phase) {
    if (isFirst) { // there is a zero between each two columns
        if ((place.x & 1) != 0) return 0.0;
        place.x >>= 1;
    }
    if (isFan) return sampleOf(from, view, place);
    precise float sum = sampleOf(from, view, place) * rowTaps[phase * ROW_TAPS];
    for (int i = 1; i < ROW_TAPS; i++) sum += sampleOf(from, view, place + ivec2(0, i)) * rowTaps[phase * ROW_TAPS + i];
    return sum;
}

void main() {
    Box box = boxes[firstBox + BOX_NUMBER], from = boxes[box.parent];
    ivec2 own = ivec2(int(gl_GlobalInvocationID.x) / box.extent.y * STRIP, int(gl_GlobalInvocationID.x) % box.extent.y);
    if (own.x >= box.extent.x) return;
    precise float sums[SHARES * STRIP]; // of the merged views from the next one that is stored on
    for (int i = 0; i < SHARES * STRIP; i++) sums[i] = 0.0;
    int next = 0;
    for (int view = 0; view < mergedViews; view++) {
        for (; next < termCount && terms[next].first == view; next++) {
            Move move = moves[BOX_NUMBER * termCount + next];
            int taps = ((isFirst ? 0 : PHASES) + move.phase.x) * TAPS;
            float shifted[STRIP + TAPS - 1];
            for (int i = 0; i < STRIP + TAPS - 1; i++) shifted[i] = down(from, terms[next].view, box.corner + own + move.whole + ivec2(i, 0), move.phase.y);
            for (int k = 0; k < STRIP; k++) {
                precise float value = shifted[k] * columnTaps[taps];
                for (int i = 1; i < TAPS; i++) value += shifted[k + i] * columnTaps[taps + i];
                for (int j = 0; j < SHARES; j++) sums[j * STRIP + k] += value * terms[next].weights[j];
            }
        }
        for (int k = 0; k < STRIP; k++) {
            float sum = (floatBitsToUint(sums[k]) & 0x7fffffffu) < TINY_BITS ? 0.0 : sums[k];
            if (own.x + k < box.extent.x) merged[box.start + (view * box.extent.x + own.x + k) * box.extent.y + own.y] = sum;
        }
        for (int i = 0; i < SHARES * STRIP; i++) sums[i] = i + STRIP < SHARES * STRIP ? sums[min(i + STRIP, SHARES * STRIP - 1)] : 0.0;
    }
}
