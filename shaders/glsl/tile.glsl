// What the kernels for parallel beams share. A group adds one block of views to a
// tile of TILE x TILE pixels in SLICES slices. Twins: cpu/backproject.go.

#include "block.glsl"
#include "band.glsl"
#include "fixed.glsl"
#include "samples.glsl"

layout(std430, binding = 3) readonly buffer Views { View viewTable[]; };
layout(std430, binding = 4) readonly buffer Decisions { Decision decisions[]; };
layout(std430, binding = 5) readonly buffer Samples { Words samples[]; };

#define FIRST_SLICE (int(gl_WorkGroupID.y) * SLICES)

// A Ray places a view on the tile: x is the position of the tile's top left
// pixel, y and z the cosine and sine, and w the stored column from which
// positions count. Positions have 24 fraction bits.
#define Ray ivec4
shared Ray rays[BLOCK];

// cacheRays has each thread work out one view's ray. Views that the block lacks
// get one that reads the margin.
void cacheRays() {
    Ray ray = Ray(0);
    if (THREAD < views) {
        View view = viewTable[firstView + THREAD];
        ivec2 corner = corners[TILE_NUMBER];
        uvec2 position = uvec2(view.originLow, uint(view.originHigh));
        position = addProduct(addProduct(position, corner.x, view.cosine), corner.y, -view.sine);
        int column = wholePart(position, 24), fraction = int(position.x & 0xffffffu);
        int lowest = (fraction + (TILE - 1) * (min(view.cosine, 0) + min(-view.sine, 0))) >> 24;
        ray = Ray(fraction - (lowest << 24), view.cosine, view.sine, clamp(column + lowest - firstStored, 0, stored - MARGIN));
    }
    rays[THREAD] = ray;
    barrier();
}

int positionOf(Ray ray, ivec2 pixel) { return ray.x + pixel.x * ray.y - pixel.y * ray.z; }

Words interpolate(Words pairs, int position) {
    int weight = position >> 16 & 255;
    return bitfieldExtract(pairs, 0, 16) * (256 - weight) + (pairs >> 16) * weight;
}

// readDirectly interpolates one slice's view without any cache.
int readDirectly(int slice, int view, int position) {
    Words value = interpolate(samples[wordsAt(slice, view, max(rays[view].w + (position >> 24), 0))], position);
    return LANE(value, slice % LANES);
}

// fold adds a pixel's sum over the block to its total. The few views that have
// the coarse step are taken out of it, and summed again with their nudges.
void fold(ivec2 pixel, int slice, int sum) {
    if (slice >= slices || !isInside(pixel)) return;

    int coarse = 0;
    for (int i = 0; i < decisions[slice].outliers; i++) {
        int view = decisions[slice].outlier[i], position = positionOf(rays[view], pixel);
        sum -= readDirectly(slice, view, position);
        for (int nudge = 0; nudge < NUDGES; nudge++) coarse += readDirectly(slice, view, position + FIRST_NUDGE + nudge * NUDGE);
    }
    // The halves convert exactly and their sum rounds to nearest, which GLSL does not promise of float(int).
    ivec2 sums = ivec2(sum, coarse);
    precise vec2 values = vec2(sums & ~0xffff) + vec2(sums & 0xffff);
    int index = totalAt(pixel, slice);
    precise float total = (totals[index] + values.x * decisions[slice].fineStep) + values.y * decisions[slice].coarseStep;
    totals[index] = total;
}
