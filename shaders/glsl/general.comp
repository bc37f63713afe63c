// The backprojector for any poses. A thread adds some views to DEPTH voxels of one column.

#include "block.glsl"
#include "band.glsl"
#include "posed.glsl"

layout(std430, binding = 4) readonly buffer Filtered { float filtered[]; }; // (view, row, column)

uniform int stored, rows; // of filtered
uniform vec3 low, high;   // of general.Plane

Pose poseOf(int view) { return poses[firstView + view]; }

vec4 samplesAt(int view, ivec2 cell) {
    int upper = (view * rows + cell.y) * stored + cell.x, lower = cell.y + 1 < rows ? upper + stored : upper; // it has no weight there
    return vec4(filtered[upper], filtered[lower], filtered[upper + 1], filtered[lower + 1]);
}

void main() {
    ivec2 own = ivec2(gl_LocalInvocationID.xy);
    if (!isInside(own)) return;
    int first = int(gl_WorkGroupID.y) * DEPTH;
    for (int z = 0; z < DEPTH; z++) total[z] = totals[totalAt(own, min(first + z, slices - 1))];
    addViews(views, corners[TILE_NUMBER] + own, firstSlice + first, slices - first, low.xy, high.xy);
    for (int z = 0; z < DEPTH; z++) {
        if (first + z < slices) totals[totalAt(own, first + z)] = total[z];
    }
}
