// One stage of the FFT of signals that are too long for shared memory.
// Twin: walk in internal/arith/fft/fft.go.

#include "butterfly.glsl"

layout(local_size_x = THREADS) in;

uniform int quarter;
uniform bool isForward;

void main() {
    int n = int(gl_GlobalInvocationID.x);
    BUTTERFLY(signals, signalAt(SLICE, PAIR), n, quarter, isForward)
}
