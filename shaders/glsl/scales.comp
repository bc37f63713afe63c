// Decides one slice's scales for the block, with a thread for each view.
// Twin: internal/arith/contract/steps.go.

#include "block.glsl"

layout(local_size_x = BLOCK) in;

layout(std430, binding = 0) readonly buffer Peaks { uint peaks[]; };
layout(std430, binding = 1) readonly buffer Views { View viewTable[]; };
layout(std430, binding = 2) writeonly buffer Decisions { Decision decisions[]; };

uniform float gain;

shared uint peak[BLOCK], limit, largest[2]; // of the fine views, and of all
shared int outliers;

float powerOfTwo(int exponent) { return uintBitsToFloat(uint(127 + exponent) << 23); }

// exponentFor returns the largest power of two that keeps a peak within MAX_SAMPLE.
int exponentFor(uint bits) {
    int exponent = 127 + 14 - int(bits >> 23);
    precise float scaled = uintBitsToFloat(bits) * powerOfTwo(exponent);
    return scaled > float(MAX_SAMPLE) ? exponent - 1 : exponent;
}

float stepFor(uint bits, int copies) {
    precise float result = gain * powerOfTwo(-8 - findLSB(copies) - exponentFor(bits));
    return result;
}

void main() {
    int view = int(gl_LocalInvocationID.x), slice = int(gl_WorkGroupID.x);
    uint own = view < views ? peaks[lineAt(slice, view)] : 0u;
    peak[view] = own;
    if (view == 0) {
        limit = largest[0] = largest[1] = 0u;
        outliers = 0;
    }
    barrier();

    int rank = 0;
    for (int other = 0; other < views; other++) rank += int(peak[other] < own || peak[other] == own && other < view);
    if (view < views && rank == views / 2) {
        precise float value = float(OUTLIER_RATIO) * uintBitsToFloat(own);
        atomicMax(limit, floatBitsToUint(value));
    }
    if (view < views && rank == views - 1 - views / NUDGES) atomicMax(limit, own);
    barrier();

    bool coarse = own > limit;
    atomicMax(largest[1], own);
    if (coarse) decisions[slice].outlier[atomicAdd(outliers, 1)] = view;
    else atomicMax(largest[0], own);
    barrier();

    if (view < views) {
        precise float scale = viewTable[firstView + view].weight * powerOfTwo(exponentFor(largest[int(coarse)]));
        decisions[slice].scale[view] = scale;
    }
    if (view == 0) {
        decisions[slice].fineStep = stepFor(largest[0], 1);
        decisions[slice].coarseStep = stepFor(largest[1], NUDGES);
        decisions[slice].outliers = outliers;
    }
}
