// Gives the grids of some frequencies what each of a slice's lines has there, before they are transformed back.
// Twin: untangleLinesGo in internal/arith/linogram/loops.go.

#include "signals.glsl"

layout(local_size_x = THREADS) in;

layout(std430, binding = 1) readonly buffer Mirrors { ivec2 mirrors[]; };
layout(std430, binding = 2) readonly buffer Places { int places[]; };
layout(std430, binding = 3) readonly buffer Scales { float scales[]; };
layout(std430, binding = 4) readonly buffer Lines { vec2 lines[]; }; // (signal, point)

uniform int firstFrequency, side, along;

void main() {
    int line = int(gl_GlobalInvocationID.x), at = ((line >> 5) * 16 + (line & 15)) * along;
    if (line >= side) return;
    ivec2 mirror = mirrors[firstFrequency + PAIR];
    vec2 z = lines[at + mirror.x], w = lines[at + mirror.y];
    precise vec4 both = vec4(z.x + w.x, z.y - w.y, z.y + w.y, w.x - z.x) * scales[line];
    signals[signalAt(0, PAIR) + places[line]] = (line & 16) == 0 ? both.xy : both.zw;
}
