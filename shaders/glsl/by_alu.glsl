// Sums a tile in integer arithmetic. The columns that the tile touches are
// copied to shared memory for GROUP views at a time. Each thread covers pixels
// that are 16 apart. Twin: genericKernel in internal/arith/vector/backproject.go.

const int WINDOW = TILE * 3 / 2; // more than the tile's diagonal
const int ACROSS = TILE / 16, PIXELS = ACROSS * ACROSS, VECTORS = SLICES / LANES;

shared Words cached[VECTORS][GROUP * WINDOW];

ivec2 ownPixel(int i) { return ivec2(gl_LocalInvocationID.xy) + 16 * ivec2(i % ACROSS, i / ACROSS); }

void sumByALU() {
    Words sums[PIXELS * VECTORS];
    for (int i = 0; i < PIXELS * VECTORS; i++) sums[i] = Words(0);

    for (int first = 0; first < views; first += GROUP) {
        for (int i = THREAD; i < GROUP * WINDOW; i += THREADS) {
            int view = first + i / WINDOW, column = rays[view].w + i % WINDOW;
            for (int v = 0; v < VECTORS; v++) cached[v][i] = samples[wordsAt(FIRST_SLICE + v * LANES, view, column)];
        }
        barrier();
        for (int view = 0; view < GROUP; view++) {
            Ray ray = rays[first + view];
            int corner = positionOf(ray, ownPixel(0));
            for (int i = 0; i < PIXELS; i++) {
                int position = corner + 16 * (i % ACROSS) * ray.y - 16 * (i / ACROSS) * ray.z;
                for (int v = 0; v < VECTORS; v++) sums[i * VECTORS + v] += interpolate(cached[v][view * WINDOW + (position >> 24)], position);
            }
        }
        barrier();
    }

    for (int i = 0; i < PIXELS * VECTORS; i++) {
        Words words = sums[i];
        for (int lane = 0; lane < LANES; lane++) fold(ownPixel(i / VECTORS), FIRST_SLICE + i % VECTORS * LANES + lane, LANE(words, lane));
    }
}
