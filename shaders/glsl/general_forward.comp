// Projects a volume for any poses. A thread follows one ray through every plane.
// Twin: generalForward in cpu/projector_general.go.

#include "general_rays.glsl"

// The volume may be in several parts, as in forward.comp. A part takes the crossings whose first row is among its own.
uniform ivec2 owned;
uniform int order, firstRay;
uniform bool isFirst;

float fetch(ivec3 voxel) { return isProjected(voxel) ? volume[((voxel.x - owned.x) * side + voxel.y) * slices + voxel.z] : 0.0; }

void main() {
    if (NUMBER >= range.y) return;
    Column column = detector[firstRay + NUMBER / rows];
    int row = NUMBER % rows, axis = column.axis;
    Ray ray = aimRay(column, min(row, present - 1));
    if (order == (axis > 0 && ray.slope.y < 0.0 ? 1 : -1)) return;
    precise float total = isFirst ? 0.0 : views[NUMBER];
    for (int plane = column.planes.x; plane < column.planes.y && row < present; plane++) {
        Tap tap = crossPlane(ray, axis, plane);
        ivec3 corner = along(axis, ivec3(tap.cell - 1, plane)), right = along(axis, ivec3(1, 0, 0)), down = along(axis, ivec3(0, 1, 0));
        int first = clamp(corner.x, 0, side - 1);
        if (first < owned.x || first >= owned.y) continue;
        total += interpolate(tap, vec4(fetch(corner), fetch(corner + down), fetch(corner + right), fetch(corner + right + down)));
    }
    views[NUMBER] = total;
}
