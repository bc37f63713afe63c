// Scales what the transformed grids of some frequencies give the slice's lines, and joins each two lines into the
// spectrum of one signal. Twin: tangleGo in internal/arith/linogram/loops.go.

#include "signals.glsl"

layout(local_size_x = 16, local_size_y = 16) in;

layout(std430, binding = 1) readonly buffer Mirrors { ivec2 mirrors[]; };
layout(std430, binding = 2) readonly buffer Places { int places[]; };
layout(std430, binding = 3) readonly buffer Scales { float scales[]; };
layout(std430, binding = 4) writeonly buffer Lines { vec2 lines[]; }; // (slice, signal, point)

uniform int firstFrequency, firstBlock, blocks;
uniform int along, nyquist; // points of a line, and the place of the frequency that it lacks

vec2 ofLine(int grid, int line) {
    precise vec2 value = signals[signalAt(SLICE, grid) + places[line]] * scales[line];
    return value;
}

void main() {
    int grid = int(gl_GlobalInvocationID.x), frequency = firstFrequency + grid;
    int line = (firstBlock + int(gl_WorkGroupID.y)) * 32 + int(gl_LocalInvocationID.y);
    int at = (SLICE * blocks * 16 + int(gl_GlobalInvocationID.y)) * along;
    vec2 a = ofLine(grid, line), b = ofLine(grid, line + 16);
    precise vec4 both = vec4(a.x - b.y, a.y + b.x, a.x + b.y, b.x - a.y);
    // The frequency 0 is its own mirror.
    lines[at + (frequency == 0 ? nyquist : mirrors[frequency].x)] = frequency == 0 ? vec2(0.0) : both.xy;
    lines[at + mirrors[frequency].y] = both.zw;
}
