// Copies filtered lines of a fan or cone beam to where cone.comp reads them.
// Twin: filter in cpu/cone.go.

#include "signals.glsl"

layout(local_size_x = THREADS) in;

layout(std430, binding = 1) writeonly buffer Filtered { float filtered[]; }; // (view, row, column)

uniform int stored, firstStored; // columns: the used ones, with a zero before them and two after
uniform int rows, firstRow;      // of the job, and where this batch starts among them
uniform int firstHeld;           // the number among them of this block's first view

void main() {
    int column = int(gl_GlobalInvocationID.x), view = int(gl_WorkGroupID.y);
    if (column >= stored) return;
    float value = 0.0;
    if (column > 0 && column < stored - 2) value = signals[signalAt(SLICE, view / 2) + left + firstStored + column][view % 2];
    if ((floatBitsToUint(value) & 0x7fffffffu) < TINY_BITS) value = 0.0;
    filtered[((firstHeld + view) * rows + firstRow + SLICE) * stored + column] = value;
}
