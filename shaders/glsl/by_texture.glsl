// Sums a tile through the texture unit's linear filter, a square of 16 x 16
// pixels at a time. A texel is 256 times a whole number below 2^15 and a weight
// has 8 bits, so the filter has nothing to round.

layout(binding = 0) uniform sampler2DArray texels;

uniform float perPosition; // 1 / (256 * the texture's width)
uniform float perView;     // 1 / its height

shared int partial[TEXEL][16][16];

// fetch rounds to the nearest integer, so a filter that is off in its last bit does no
// harm. Halves go away from zero, which undoes a filter that truncates the largest values.
ivec4 fetch(vec3 at) {
    vec4 filtered = textureLod(texels, at, 0.0);
    precise vec4 moved = filtered + uintBitsToFloat(floatBitsToUint(filtered) & 0x80000000u | floatBitsToUint(0.5));
    return ivec4(moved);
}

void sumSquare(ivec2 corner, int slice) {
    for (int i = 0; i < TEXEL; i++) partial[i][THREAD / 16][THREAD % 16] = 0;
    barrier();

    // Neighbouring threads cover 2 x 2 quads in Z order, so that their fetches
    // fall close together. Four threads share a pixel and take every fourth
    // view, and each covers four pixels that are four rows apart.
    ivec2 own = ivec2(THREAD & 1 | THREAD >> 1 & 2 | THREAD >> 4 & 12, THREAD >> 1 & 1 | THREAD >> 2 & 2);
    ivec4 sums[4] = ivec4[](ivec4(0), ivec4(0), ivec4(0), ivec4(0));
    for (int view = THREAD >> 4 & 3; view < views; view += 4) {
        Ray ray = rays[view];
        int window = ray.w >> windowShift;
        int start = (ray.w - (window << windowShift)) * 256 + 128; // the first texel's centre
        int position = positionOf(ray, corner + own);
        vec2 row = vec2((float(view) + 0.5) * perView, layerAt(slice, window));
        for (int i = 0; i < 4; i++) {
            sums[i] += fetch(vec3(float(start + (position >> 16)) * perPosition, row));
            position -= 4 * ray.z;
        }
    }
    for (int i = 0; i < 4; i++) {
        for (int j = 0; j < TEXEL; j++) atomicAdd(partial[j][own.y + 4 * i][own.x], sums[i][j]);
    }
    barrier();

    for (int i = 0; i < TEXEL; i++) fold(corner + ivec2(THREAD % 16, THREAD / 16), slice + i, partial[i][THREAD / 16][THREAD % 16]);
}

void sumByTexture() {
    const int across = TILE / 16;
    for (int slice = FIRST_SLICE; slice < min(FIRST_SLICE + SLICES, slices); slice += TEXEL) {
        for (int square = 0; square < across * across; square++) sumSquare(16 * ivec2(square % across, square / across), slice);
    }
}
