// What the general projector's two shaders share. Twins: internal/arith/general.

#include "project.glsl"
#include "general.glsl"

// general.Column
struct Column {
    vec2 lead, origin[2], slope[2];
    float squares[3];
    int axis;
    ivec2 planes;
};

layout(std430, binding = 3) readonly buffer Columns { Column detector[]; }; // (view, column)

uniform int present; // the detector's rows

// Rays: they cross the plane at a depth at origin + depth * slope.
struct Ray {
    vec2 origin, slope;
    float path;
};

float linear(vec2 f, float row) {
    precise float value = row * f.y + f.x;
    return value;
}

Ray aimRay(Column column, int number) {
    float row = float(2 * number - (present - 1)) * 0.5, scale = reciprocal(linear(column.lead, row));
    precise vec2 origin = vec2(linear(column.origin[0], row), linear(column.origin[1], row)) * scale;
    precise vec2 slope = vec2(linear(column.slope[0], row), linear(column.slope[1], row)) * scale;
    precise float square = (column.squares[0] + (slope.x * slope.x) * column.squares[1]) + (slope.y * slope.y) * column.squares[2];
    precise float root = uintBitsToFloat(ROOT_BITS - (floatBitsToUint(square) >> 1));
    for (int i = 0; i < 2; i++) root = root * (1.5 - ((square * 0.5) * root) * root);
    precise float path = square * root;
    return Ray(origin, slope, path);
}

// across takes a voxel's (row, column, slice) to its (column, row, plane) among the planes square to an axis, and along back.
ivec3 across(int axis, ivec3 voxel) { return axis == 0 ? voxel.zyx : axis == 1 ? voxel.zxy : voxel.yxz; }
ivec3 along(int axis, ivec3 place) { return axis == 0 ? place.zyx : axis == 1 ? place.yzx : place.yxz; }

Tap crossPlane(Ray ray, int axis, int plane) {
    ivec3 shape = across(axis, ivec3(side, side, slices));
    precise vec2 position = float(plane - shape.z / 2) * ray.slope + ray.origin;
    return tapAt(position, vec2(0.0), vec2(shape.xy + 1), ray.path);
}

bool isProjected(ivec3 voxel) {
    if (voxel.x < 0 || voxel.x >= side || voxel.z < 0 || voxel.z >= slices) return false;
    return voxel.y >= inside[voxel.x].x && voxel.y < inside[voxel.x].y;
}
