// Backprojects the boxes of the last level from their merged views. A thread takes DEPTH voxels of one column.
// Twins: addCone and addPosed in cpu/hierarchy.go.

#include "boxes.glsl"
#include "posed.glsl"

layout(local_size_x = 16, local_size_y = 16) in;

layout(std430, binding = 1) readonly buffer Merged { float merged[]; };
layout(std430, binding = 2) readonly buffer Inside { ivec2 inside[]; }; // as in band.glsl
layout(std430, binding = 4) readonly buffer Principals { vec2 principals[]; };
layout(std430, binding = 5) buffer Totals { float totals[]; };

uniform ivec2 bandCorner, bandSize;
uniform int views;

Box box;

Pose poseOf(int view) {
    Pose pose = poses[view];
    pose.principal = principals[BOX_NUMBER * views + view];
    return pose;
}

vec4 samplesAt(int view, ivec2 cell) {
    int upper = box.start + (view * box.extent.x + cell.x) * box.extent.y + cell.y, lower = cell.y + 1 < box.extent.y ? upper + 1 : upper;
    return vec4(merged[upper], merged[lower], merged[upper + box.extent.y], merged[lower + box.extent.y]);
}

void main() {
    const int tiles = BOX_SIDE / 16;
    box = boxes[firstBox + BOX_NUMBER];
    ivec2 tile = ivec2(int(gl_WorkGroupID.x) % tiles, int(gl_WorkGroupID.x) / tiles);
    ivec2 pixel = ivec2(box.first[0], box.first[1]) + 16 * tile + ivec2(gl_LocalInvocationID.xy), at = pixel - bandCorner;
    int slice = box.first[2] + int(gl_WorkGroupID.z) * DEPTH, count = min(box.end[2] - slice, DEPTH);
    if (count <= 0 || pixel.x >= box.end[0] || pixel.y >= box.end[1]) return;
    if (at.x < inside[at.y].x || at.x >= inside[at.y].y) return;
    int first = ((slice - firstSlice) * bandSize.y + at.y) * bandSize.x + at.x, step = bandSize.x * bandSize.y;
    for (int z = 0; z < DEPTH; z++) total[z] = totals[first + min(z, count - 1) * step];
    addViews(views, pixel, slice, count, vec2(box.corner), vec2(box.corner + box.extent - ivec2(2, 1)));
    for (int z = 0; z < DEPTH; z++) {
        if (z < count) totals[first + z * step] = total[z];
    }
}
