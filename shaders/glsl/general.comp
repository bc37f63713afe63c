// The backprojector for any poses. A thread adds some views to DEPTH voxels of one column.
// Twins: internal/arith/general/loops.go.

#include "block.glsl"
#include "band.glsl"
#include "general.glsl"

// general.View
struct Pose {
    vec4 across, down, depth, phase, overlap, tangent;
    vec2 principal;
    float weight, behind, ahead, steepness;
    ivec2 slices;
};

layout(std430, binding = 3) readonly buffer Poses { Pose poses[]; };
layout(std430, binding = 4) readonly buffer Filtered { float filtered[]; }; // (view, row, column)

uniform int size;         // of the whole slice
uniform int stored, rows; // of filtered
uniform int firstSlice;
uniform float middle;     // the slice whose z is 0
uniform vec3 low, high;   // of general.Plane
uniform bool isHelix, hasHalfTurns;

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

float term(int view, Pose pose, vec3 p) {
    precise float depth = affine(pose.depth, p), magnification = reciprocal(depth), weight = (magnification * magnification) * pose.weight;
    precise vec2 position = vec2(affine(pose.across, p), affine(pose.down, p)) * magnification + pose.principal;
    Tap tap = tapAt(position, low.xy, high.xy, weight);
    if (isHelix) {
        precise vec2 weights = vec2(tap.left, tap.right) * (hasHalfTurns ? halfTurns(pose, p, depth, magnification) : turns(pose, p));
        tap.left = weights.x;
        tap.right = weights.y;
    }
    ivec2 cell = tap.cell - ivec2(low.xy);
    int upper = (view * rows + cell.y) * stored + cell.x, lower = cell.y + 1 < rows ? upper + stored : upper; // it has no weight there
    return interpolate(tap, vec4(filtered[upper], filtered[lower], filtered[upper + 1], filtered[lower + 1]));
}

void main() {
    ivec2 own = ivec2(gl_LocalInvocationID.xy), pixel = corners[TILE_NUMBER] + own;
    if (!isInside(own)) return;
    vec2 p = vec2(2 * pixel - (size - 1)) * vec2(0.5, -0.5);
    int first = int(gl_WorkGroupID.y) * DEPTH;
    precise float total[DEPTH], sum[DEPTH];
    for (int z = 0; z < DEPTH; z++) total[z] = totals[totalAt(own, min(first + z, slices - 1))];
    for (int group = 0; group < views; group += GROUP) {
        for (int z = 0; z < DEPTH; z++) sum[z] = 0.0;
        for (int view = group; view < min(group + GROUP, views); view++) {
            Pose pose = poses[firstView + view];
            ivec2 seen = min(pose.slices - firstSlice, slices) - first;
            for (int z = 0; z < DEPTH; z++) {
                precise float height = float(firstSlice + first + z) - middle;
                if (z >= seen.x && z < seen.y) sum[z] += term(view, pose, vec3(p, height));
            }
        }
        for (int z = 0; z < DEPTH; z++) total[z] += sum[z];
    }
    for (int z = 0; z < DEPTH; z++) {
        if (first + z < slices) totals[totalAt(own, first + z)] = total[z];
    }
}
