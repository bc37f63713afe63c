// Sums a tile in integer arithmetic. The columns that the tile touches are
// copied to shared memory for GROUP views at a time. Each thread covers pixels
// that are 16 apart. Twin: genericKernel in internal/arith/vector/backproject.go.

const int WINDOW = TILE * 3 / 2; // more than the tile's diagonal
const int ACROSS = TILE / 16, PIXELS = ACROSS * ACROSS, VECTORS = SLICES / LANES;

shared Words cached[VECTORS][GROUP * WINDOW];

ivec2 ownPixel(int i) { return ivec2(gl_LocalInvocationID.xy) + 16 * ivec2(i % ACROSS, i / ACROSS); }

// Cached samples have 32768 added, which makes them positive. So every view adds BIAS to a sum, which wraps.
const int BIAS = 32768 * 256;

Words biased(Words pairs) { return pairs ^ int(0x80008000u); }

Words interpolateCached(Words pairs, int position) {
    // Written so, rest is 256 - weight with a range that AMD's compiler sees to fit its fast 24-bit multiplier.
    int weight = position >> 16 & 255, rest = (weight ^ 255) + 1;
    Words second = Words(UnsignedWords(pairs) >> 16);
#if PACKED
    // The first sample is not unpacked: the second's weight cancels what the whole word has too much.
    return pairs * rest + second * (weight - (rest << 16));
#else
    return (pairs & 0xffff) * rest + second * weight;
#endif
}

void sumByALU() {
    Words sums[PIXELS * VECTORS];
    for (int i = 0; i < PIXELS * VECTORS; i++) sums[i] = Words(-BIAS * ((views + GROUP - 1) / GROUP * GROUP));

    for (int first = 0; first < views; first += GROUP) {
        for (int i = THREAD; i < GROUP * WINDOW; i += THREADS) {
            int view = first + i / WINDOW, column = rays[view].w + i % WINDOW;
            for (int v = 0; v < VECTORS; v++) cached[v][i] = biased(samples[wordsAt(FIRST_SLICE + v * LANES, view, column)]);
        }
        barrier();
        for (int view = 0; view < GROUP; view++) {
            Ray ray = rays[first + view];
            int corner = positionOf(ray, ownPixel(0));
            for (int i = 0; i < PIXELS; i++) {
                int position = corner + 16 * (i % ACROSS) * ray.y - 16 * (i / ACROSS) * ray.z;
                for (int v = 0; v < VECTORS; v++) sums[i * VECTORS + v] += interpolateCached(cached[v][view * WINDOW + (position >> 24)], position);
            }
        }
        barrier();
    }

    // This loop is too long to be unrolled, and one variable index would move all the
    // sums from registers to local memory. So it takes the first, and moves the rest down.
    for (int i = 0; i < PIXELS * VECTORS; i++) {
        Words words = sums[0];
        for (int next = 1; next < PIXELS * VECTORS; next++) sums[next - 1] = sums[next];
        for (int lane = 0; lane < LANES; lane++) fold(ownPixel(i / VECTORS), FIRST_SLICE + i % VECTORS * LANES + lane, LANE(words, lane));
    }
}
