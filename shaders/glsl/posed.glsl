// Backprojection from any poses, of views that the including shader holds. Twins: internal/arith/general/loops.go.

#include "general.glsl"

// general.View
struct Pose {
    vec4 across, down, depth, phase, overlap, tangent;
    vec2 principal;
    float weight, behind, ahead, steepness;
    ivec2 slices;
};

layout(std430, binding = 3) readonly buffer Poses { Pose poses[]; };

uniform int size;     // of the whole slice
uniform int firstSlice;
uniform float middle; // the slice whose z is 0
uniform bool isHelix, hasHalfTurns;
uniform bool isFan;   // each slice has its own row

Pose poseOf(int view);
// samplesAt returns the upper and the lower sample on the left of a cell, and those on the right.
vec4 samplesAt(int view, ivec2 cell);

float total[DEPTH]; // glslang makes invalid code of a precise global

float share(float phase, float behind, float ahead, float steepness) {
    precise vec2 ramps = min(max((vec2(ahead, behind) - phase) * steepness, -0.5), 0.5);
    precise float difference = ramps.x - ramps.y;
    return difference;
}

float turns(Pose pose, vec3 p) {
    return share(affine(pose.phase, p), pose.behind, pose.ahead, reciprocal(max(affine(pose.overlap, p), LEAST_OVERLAP)));
}

float halfTurns(Pose pose, vec3 p, float depth, float magnification) {
    float factors[4] = ARCTANGENT;
    precise float t = min(max(affine(pose.tangent, p) * magnification, -1.0), 1.0), square = t * t, odd = factors[3];
    for (int k = 2; k >= 0; k--) odd = odd * square + factors[k];
    precise float phase = affine(pose.phase, p) + (odd * t) * depth, reach = ((square + 1.0) * HALF_PI) * depth;
    precise float weight = share(phase, -reach, reach, pose.steepness) * depth;
    return weight;
}

// addViews adds to the totals of a pixel in count slices. Low and high are those of general.Plane.
void addViews(int viewCount, ivec2 pixel, int slice, int count, vec2 low, vec2 high) {
    vec2 xy = vec2(2 * pixel - (size - 1)) * vec2(0.5, -0.5);
    precise float sum[DEPTH];
    for (int group = 0; group < viewCount; group += GROUP) {
        for (int z = 0; z < DEPTH; z++) sum[z] = 0.0;
        for (int view = group; view < min(group + GROUP, viewCount); view++) {
            Pose pose = poseOf(view);
            bool leans = pose.depth.z != 0.0 || pose.across.z != 0.0;
            precise float depth = 0.0, magnification = 0.0, weight = 0.0, column = 0.0;
            for (int z = 0; z < DEPTH; z++) {
                precise vec3 p = vec3(xy, float(slice + z) - middle);
                if (z == 0 || leans) {
                    depth = affine(pose.depth, p);
                    magnification = reciprocal(depth);
                    weight = (magnification * magnification) * pose.weight;
                    column = affine(pose.across, p) * magnification + pose.principal.x;
                }
                if (z >= count || slice + z < pose.slices.x || slice + z >= pose.slices.y) continue;
                precise float row = affine(pose.down, p) * magnification + pose.principal.y;
                Tap tap = tapAt(vec2(column, isFan ? float(slice + z) : row), low, high, weight);
                if (isHelix) {
                    precise vec2 weights = vec2(tap.left, tap.right) * (hasHalfTurns ? halfTurns(pose, p, depth, magnification) : turns(pose, p));
                    tap.left = weights.x;
                    tap.right = weights.y;
                }
                sum[z] += interpolate(tap, samplesAt(view, tap.cell - ivec2(low)));
            }
        }
        for (int z = 0; z < DEPTH; z++) {
            precise float added = total[z] + sum[z];
            total[z] = added;
        }
    }
}
