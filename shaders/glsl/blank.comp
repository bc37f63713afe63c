// Fills each line without a valid sample from neighbouring views, and counts
// the repairs. Twin: fillBlank in cpu/normalise.go.

#include "invalid.glsl"

layout(std430, binding = 0) buffer Lines { float lines[]; };
layout(std430, binding = 2) buffer Counts { uint counts[]; }; // repaired and blank, by block

uniform ivec2 counted; // the slices whose repairs count

// nearest returns the first line of the run that is not blank in one direction, or -1.
int nearest(int direction) {
    for (int other = VIEW + direction; other >= 0 && other < views && other / BLANK_RUN == VIEW / BLANK_RUN; other += direction) {
        if (!isBlank(lineAt(SLICE, other))) return lineAt(SLICE, other);
    }
    return -1;
}

void main() {
    int line = lineAt(SLICE, VIEW);
    uint repaired = invalid[countAt(line)];
    if (COLUMN == 0 && repaired > 0u && SLICE >= counted.x && SLICE < counted.y) {
        atomicAdd(counts[firstView / BLOCK * 2], repaired);
        atomicAdd(counts[firstView / BLOCK * 2 + 1], uint(isBlank(line)));
    }
    if (COLUMN >= columns || !isBlank(line)) return;

    int before = nearest(-1), after = nearest(1);
    precise float filled = 0.0;
    if (before >= 0 && after >= 0) {
        filled = 0.5 * (lines[before * columns + COLUMN] + lines[after * columns + COLUMN]);
    } else if (max(before, after) >= 0) {
        filled = lines[max(before, after) * columns + COLUMN];
    }
    lines[line * columns + COLUMN] = filled;
}
