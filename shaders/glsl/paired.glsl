// Lines of samples that share signals two by two: sheared views, or a slice's rows or columns.
// A thread has one point of a signal. Twin: cpu/projector_fourier.go.

#include "signals.glsl"

layout(local_size_x = THREADS) in;

layout(std430, binding = 1) buffer Samples { float samples[]; };
layout(std430, binding = 2) readonly buffer Inside { ivec2 inside[]; };

uniform ivec2 lines;   // from and up to
uniform int apart;     // the two that share a signal
uniform ivec2 strides; // of a line and of a place
uniform ivec2 places;  // the points that have samples, from and up to
uniform bool isMasked;

#define POINT int(gl_GlobalInvocationID.x)
#define PLACE (POINT - places.x)

int lineOf(int part) { return lines.x + PAIR / apart * 2 * apart + PAIR % apart + part * apart; }
int sampleAt(int line) { return line * strides.x + PLACE * strides.y; }
bool exists(int line) { return line < lines.y && POINT >= places.x && POINT < places.y; }
bool isInside(int line) { return !isMasked || PLACE >= inside[line].x && PLACE < inside[line].y; }
