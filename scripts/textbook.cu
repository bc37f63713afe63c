// A textbook backprojector for parallel beams, against which tomogl's kernels are timed: one thread for each pixel,
// a loop over the views, and the texture unit's linear interpolation. It does not filter, and its data stay on the GPU.
//
// Usage: nvcc -O3 -arch=native -o textbook scripts/textbook.cu && ./textbook

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

constexpr int side = 2048, views = 2048, slices = 32;
constexpr float middle = (side - 1) / 2.0f;

__constant__ float2 directions[views];

__global__ void backproject(float *slice, cudaTextureObject_t sinogram) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    float x = column - middle, y = middle - row, sum = 0;
    for (int view = 0; view < views; view++) {
        sum += tex2D<float>(sinogram, x * directions[view].x + y * directions[view].y + middle + 0.5f, view + 0.5f);
    }
    slice[row * side + column] = sum;
}

static void check(cudaError_t status) {
    if (status != cudaSuccess) {
        std::fprintf(stderr, "textbook: %s\n", cudaGetErrorString(status));
        std::exit(2);
    }
}

static cudaTextureObject_t textureOf(const std::vector<float> &samples) {
    cudaResourceDesc resource = {};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    resource.resType = cudaResourceTypeArray;
    check(cudaMallocArray(&resource.res.array.array, &format, side, views));
    check(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, samples.data(), 4 * side, 4 * side, views, cudaMemcpyHostToDevice));
    cudaTextureDesc sampling = {};
    sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeBorder;
    sampling.filterMode = cudaFilterModeLinear;
    cudaTextureObject_t texture;
    check(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    return texture;
}

// expected returns a pixel near the slice's middle, in float64.
static double expected(const std::vector<float> &samples, int column, int row) {
    double sum = 0;
    for (int view = 0; view < views; view++) {
        double angle = M_PI * view / views, at = (column - middle) * std::cos(angle) + (middle - row) * std::sin(angle) + middle;
        const float *near = &samples[view * side + int(at)];
        sum += near[0] + (at - int(at)) * (near[1] - near[0]);
    }
    return sum;
}

int main() {
    std::vector<float> samples(views * side);
    std::mt19937 random(1);
    std::generate(samples.begin(), samples.end(), [&] { return std::uniform_real_distribution<float>()(random); });
    std::vector<float2> table(views);
    for (int view = 0; view < views; view++) table[view] = {float(std::cos(M_PI * view / views)), float(std::sin(M_PI * view / views))};
    check(cudaMemcpyToSymbol(directions, table.data(), sizeof directions));
    std::vector<cudaTextureObject_t> sinograms(slices);
    std::generate(sinograms.begin(), sinograms.end(), [&] { return textureOf(samples); });
    float *volume, best = INFINITY, got;
    check(cudaMalloc(&volume, sizeof(float) * slices * side * side));

    cudaEvent_t start, stop;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    for (int run = 0; run < 3; run++) {
        check(cudaEventRecord(start));
        for (int i = 0; i < slices; i++) backproject<<<dim3(side / 16, side / 16), dim3(16, 16)>>>(volume + size_t(i) * side * side, sinograms[i]);
        check(cudaGetLastError());
        check(cudaEventRecord(stop));
        check(cudaEventSynchronize(stop));
        float milliseconds;
        check(cudaEventElapsedTime(&milliseconds, start, stop));
        best = std::min(best, milliseconds);
    }
    constexpr int column = 700, row = 1200;
    check(cudaMemcpy(&got, volume + row * side + column, sizeof got, cudaMemcpyDeviceToHost));
    double error = std::abs(got / expected(samples, column, row) - 1);
    std::printf("textbook CUDA: %.0f GU/s, with a relative error of %.1g\n", 1e-6 * side * side * views * slices / best, error);
    return error < 1e-3 ? 0 : 1;
}
