// Takes the spectrum of each pair of views apart, and keeps theirs until the last view is there.
// Twin: untangleGo in internal/arith/linogram/loops.go.

#include "signals.glsl"

layout(local_size_x = 16, local_size_y = 16) in;

layout(std430, binding = 1) readonly buffer Mirrors { ivec2 mirrors[]; };
layout(std430, binding = 2) writeonly buffer Spectra { vec2 spectra[]; }; // (slice, frequency, view)

uniform int allViews; // in the scan, made even

void main() {
    int pair = int(gl_GlobalInvocationID.x), frequency = int(gl_GlobalInvocationID.y);
    if (2 * pair >= views) return;
    int signal = signalAt(SLICE, pair), at = (SLICE * (points / 2) + frequency) * allViews + firstView + 2 * pair;
    vec2 a = signals[signal + mirrors[frequency].x], b = signals[signal + mirrors[frequency].y];
    precise vec4 both = vec4(a.x + b.x, a.y - b.y, a.y + b.y, b.x - a.x);
    spectra[at] = both.xy;
    spectra[at + 1] = both.zw;
}
