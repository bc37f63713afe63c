// The signals that are filtered. Views 2p and 2p+1 of a slice are the real and
// imaginary parts of one, and they are stored in (slice, pair, point) order.

#include "block.glsl"

layout(std430, binding = 0) buffer Signals { vec2 signals[]; };

uniform int points; // in a signal
uniform int left;   // the point of column 0

int signalAt(int slice, int pair) { return (slice * (pitch / 2) + pair) * points; }

// The signal of a group that has one.
#define PAIR int(gl_WorkGroupID.y)
#define SLICE int(gl_WorkGroupID.z)
