// Rounds filtered lines to integers, and interleaves the slices as the kernels
// read them. Twin: quantiseGo in internal/arith/vector/filter.go.

#include "signals.glsl"
#include "samples.glsl"

layout(local_size_x = THREADS) in;

layout(std430, binding = 1) readonly buffer Views { View viewTable[]; };
layout(std430, binding = 2) readonly buffer Decisions { Decision decisions[]; };
layout(std430, binding = 3) writeonly buffer Samples { Words samples[]; };
#if SHARE > 0
layout(binding = 0, TEXEL_FORMAT) writeonly uniform image2DArray texels;
#endif

int quantised(int slice, int view, int column) {
    if (slice >= slices || view >= views || column < MARGIN || column >= stored - MARGIN) return 0;
    const float rounder = 12582912.0; // 1.5 * 2^23: a sum with it has no fraction bits left
    float filtered = signals[signalAt(slice, view / 2) + left + firstStored + column][view % 2];
    precise float rounded = (filtered * decisions[slice].scale[view] + viewTable[firstView + view].dither) + rounder;
    return floatBitsToInt(rounded) - floatBitsToInt(rounder);
}

void main() {
    int column = int(gl_GlobalInvocationID.x), view = int(gl_GlobalInvocationID.y), first = int(gl_GlobalInvocationID.z) * LANES;
    if (column >= stored) return;

    int here[LANES];
    Words words;
    for (int lane = 0; lane < LANES; lane++) {
        here[lane] = quantised(first + lane, view, column);
        LANE(words, lane) = (here[lane] & 0xffff) | quantised(first + lane, view, column + 1) << 16;
    }
    samples[wordsAt(first, view, column)] = words;

#if SHARE > 0
    for (int lane = 0; lane < LANES; lane += TEXEL) {
        vec4 texel = vec4(0.0);
        for (int i = 0; i < TEXEL; i++) texel[i] = float(256 * here[lane + i]);
        int last = column >> windowShift;
        for (int window = max(last - 1, 0); window <= last; window++) {
            imageStore(texels, ivec3(column - (window << windowShift), view, layerAt(first + lane, window)), texel);
        }
    }
#endif
}
