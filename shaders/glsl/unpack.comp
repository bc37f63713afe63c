// Turns raw samples, in any memory order, into lines of float32.
// Twins: array.Copy and array.Array.Row.
//
// A group moves a square of samples through shared memory, so that it reads
// along the input's fastest axis and writes along the lines.

#include "block.glsl"

#define SIDE 32
#define ROWS 8 // of threads
layout(local_size_x = SIDE, local_size_y = ROWS) in;

layout(std430, binding = 0) readonly buffer Raw { uint raw[]; };
layout(std430, binding = 1) writeonly buffer Lines { uint lines[]; };

uniform ivec3 strides; // of views, slices and columns, in samples
uniform int bits;      // 8 or 16 for integers, 32 for float32
uniform bool isSigned;
uniform bool acrossSlices; // the square's other side runs along slices, not views

// The extra column puts each column of the square in all the banks.
shared uint square[SIDE][SIDE + 1];

uint fetch(int index) {
    if (bits == 32) return raw[index];
    int perWord = 32 / bits;
    uint word = raw[index / perWord];
    int offset = index % perWord * bits;
    return floatBitsToUint(isSigned ? float(bitfieldExtract(int(word), offset, bits)) : float(bitfieldExtract(word, offset, bits)));
}

// place returns the view, slice and column of a cell of the square.
ivec3 place(ivec2 cell) {
    ivec3 at = ivec3(gl_WorkGroupID) * ivec3(SIDE, SIDE, 1) + ivec3(cell, 0);
    return acrossSlices ? at.zyx : at.yzx;
}

bool exists(ivec3 at) { return all(lessThan(at, ivec3(views, slices, columns))); }

void main() {
    int x = int(gl_LocalInvocationID.x);
    for (int y = int(gl_LocalInvocationID.y); y < SIDE; y += ROWS) {
        ivec2 cell = strides.z == 1 ? ivec2(x, y) : ivec2(y, x);
        ivec3 at = place(cell);
        if (exists(at)) square[cell.y][cell.x] = fetch(at.x * strides.x + at.y * strides.y + at.z * strides.z);
    }
    barrier();
    for (int y = int(gl_LocalInvocationID.y); y < SIDE; y += ROWS) {
        ivec3 at = place(ivec2(x, y));
        if (exists(at)) lines[lineAt(at.y, at.x) * columns + at.z] = square[y][x];
    }
}
