// Finds the peak of each filtered line. Twins: largestGo and contract.Peak.
// Magnitudes are compared by their bits, which have the same order.

#include "signals.glsl"

layout(local_size_x = THREADS) in;

layout(std430, binding = 1) readonly buffer Views { View viewTable[]; };
layout(std430, binding = 2) writeonly buffer Peaks { uint peaks[]; };

uniform ivec2 live; // columns

shared uint largest[2];

void main() {
    int thread = int(gl_LocalInvocationID.x);
    if (thread < 2) largest[thread] = 0u;
    barrier();

    uvec2 own = uvec2(0u);
    for (int column = live.x + thread; column < live.y; column += THREADS) {
        own = max(own, floatBitsToUint(signals[signalAt(SLICE, PAIR) + left + column]) & 0x7fffffffu);
    }
    atomicMax(largest[0], own.x);
    atomicMax(largest[1], own.y);
    barrier();

    int view = 2 * PAIR + thread;
    if (thread < 2 && view < views) {
        precise float peak = uintBitsToFloat(largest[thread]) * viewTable[firstView + view].weight;
        peaks[lineAt(SLICE, view)] = max(floatBitsToUint(peak), MIN_PEAK_BITS);
    }
}
