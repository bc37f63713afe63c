// The transpose of general_forward.comp. A thread gathers for one voxel, from the rays that cross the planes of one axis.
// Twins: scatterGo in internal/arith/general, and fold in cpu/projector_general.go.

#include "general_rays.glsl"

layout(std430, binding = 4) readonly buffer Matrices { vec4 matrices[]; }; // three for each view

uniform int axis;
uniform int firstRow, firstView; // of the parts that are bound
uniform ivec2 viewRange;         // it starts with a whole group

// candidates returns the first and the last column and row whose rays may pass within a voxel of a place on its plane.
ivec4 candidates(int view, ivec3 place) {
    vec2 low = vec2(1e9), high = vec2(-1e9);
    for (int corner = 0; corner < 4; corner++) {
        vec3 p = vec3(along(axis, place + ivec3((corner & 1) * 2 - 1, (corner & 2) - 1, 0)));
        precise vec2 pixel = vec2(affine(matrices[3 * view], p), affine(matrices[3 * view + 1], p)) * reciprocal(affine(matrices[3 * view + 2], p));
        low = min(low, pixel);
        high = max(high, pixel);
    }
    vec2 last = vec2(columns, present) - 1.0;
    return ivec4(ceil(clamp(low - SLACK, vec2(0.0), last + 1.0)), floor(clamp(high + SLACK, vec2(-1.0), last)));
}

void main() {
    if (NUMBER >= range.y) return;
    ivec3 voxel = ivec3(firstRow + NUMBER / slices / side, NUMBER / slices % side, NUMBER % slices), place = across(axis, voxel);
    if (!isProjected(voxel)) return;
    precise float total = volume[NUMBER];
    for (int group = viewRange.x; group < viewRange.y; group += GROUP) {
        precise vec4 sums = vec4(0.0); // as the upper and the lower voxel on the left of a cell, and those on its right
        for (int view = group; view < min(group + GROUP, viewRange.y); view++) {
            ivec4 near = candidates(view, place);
            for (int number = near.x; number <= near.z; number++) {
                Column column = detector[view * columns + number];
                for (int row = near.y; row <= near.w && column.axis == axis; row++) {
                    Tap tap = crossPlane(aimRay(column, row), axis, place.z);
                    ivec2 corner = place.xy + 1 - tap.cell;
                    if (((corner.x | corner.y) & ~1) != 0) continue;
                    precise float value = views[((view - firstView) * columns + number) * rows + row], lower = value * tap.down, upper = value - lower;
                    precise float term = (corner.y == 0 ? upper : lower) * (corner.x == 0 ? tap.left : tap.right);
                    sums += mix(vec4(0.0), vec4(term), equal(ivec4(0, 1, 2, 3), ivec4(2 * corner.x + corner.y)));
                }
            }
        }
        total += (sums.x + sums.y) + (sums.z + sums.w);
    }
    volume[NUMBER] = total;
}
