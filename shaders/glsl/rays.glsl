// What the projector's two shaders for fan and cone beams share.

#include "project.glsl"
#include "reciprocal.glsl"

// rays.Ray
struct Ray {
    int origin, slope;
    float path;
    int lines; // 0 for the rows, 1 for the columns and 2 for none
};

layout(std430, binding = 3) readonly buffer Rays { Ray rays[]; };
layout(std430, binding = 4) readonly buffer Depths { vec2 depths[]; };
layout(std430, binding = 5) readonly buffer Obliquity { float obliquity[]; };

uniform int firstRay; // of the part of the views that is bound
uniform bool isCone;
uniform float nearest, planeRow, planeSlice, lastRow, lastSlice; // rays.Cone

float depthOf(int ray, int line) {
    precise float depth = max(depths[ray].x + float(line) * depths[ray].y, nearest);
    return depth;
}
