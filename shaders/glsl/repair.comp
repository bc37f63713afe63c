// Fills each invalid sample from the valid ones beside it. Twin: cpu/repair.go.

#include "invalid.glsl"

layout(std430, binding = 0) buffer Lines { float lines[]; };
layout(std430, binding = 2) readonly buffer Reciprocals { float reciprocals[]; };

// validBefore returns the last valid column before this thread's, or -1.
int validBefore(int mask) {
    int word = COLUMN / 32;
    uint valid = ~invalid[mask + word] & ((1u << (COLUMN % 32)) - 1u);
    while (valid == 0u && word > 0) valid = ~invalid[mask + --word];
    return valid == 0u ? -1 : 32 * word + findMSB(valid);
}

// validAfter returns the first valid column after this thread's, or columns.
int validAfter(int mask) {
    int word = COLUMN / 32;
    uint valid = ~invalid[mask + word] & (~0u << (COLUMN % 32));
    while (valid == 0u && word + 1 < maskWords()) valid = ~invalid[mask + ++word];
    return valid == 0u ? columns : 32 * word + findLSB(valid);
}

void main() {
    int line = lineAt(SLICE, VIEW), mask = maskAt(line);
    if (COLUMN >= columns || (invalid[mask + COLUMN / 32] >> (COLUMN % 32) & 1u) == 0u || isBlank(line)) return;

    int left = validBefore(mask), right = validAfter(mask);
    float a = lines[line * columns + (left < 0 ? right : left)];
    float b = lines[line * columns + (right == columns ? left : right)];
    precise float filled = a + (b - a) * (float(COLUMN - left) * reciprocals[right - left]);
    lines[line * columns + COLUMN] = filled;
}
