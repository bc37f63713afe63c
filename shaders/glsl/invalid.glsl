// The record of invalid samples, and the place of a thread that has one sample.

#include "block.glsl"

layout(local_size_x = THREADS) in;

// For each line: their number, then a bit for each column.
layout(std430, binding = 1) buffer Invalid { uint invalid[]; };

int maskWords() { return (columns + 31) / 32; }
int countAt(int line) { return line * (1 + maskWords()); }
int maskAt(int line) { return countAt(line) + 1; }
bool isBlank(int line) { return invalid[countAt(line)] == uint(columns); }

#define COLUMN int(gl_GlobalInvocationID.x)
#define VIEW int(gl_GlobalInvocationID.y)
#define SLICE int(gl_GlobalInvocationID.z)
