// The FFT's butterflies. Twins: internal/arith/vector/filter.go.

#include "signals.glsl"

// Three for each butterfly: fft.Plan.Twiddles.
layout(std430, binding = 1) readonly buffer Twiddles { vec2 twiddles[]; };

vec2 plus(vec2 a, vec2 b) { precise vec2 r = a + b; return r; }
vec2 minus(vec2 a, vec2 b) { precise vec2 r = a - b; return r; }
vec2 plusI(vec2 a, vec2 b) { precise vec2 r = vec2(a.x - b.y, a.y + b.x); return r; }
vec2 minusI(vec2 a, vec2 b) { precise vec2 r = vec2(a.x + b.y, a.y - b.x); return r; }
vec2 times(vec2 a, vec2 w) { precise vec2 r = vec2(a.x * w.x - a.y * w.y, a.y * w.x + a.x * w.y); return r; }
vec2 timesConjugate(vec2 a, vec2 w) { precise vec2 r = vec2(a.x * w.x + a.y * w.y, a.y * w.x - a.x * w.y); return r; }

void forward(inout vec2 p[4], int w) {
    vec2 t0 = plus(p[0], p[2]), t1 = minus(p[0], p[2]), t2 = plus(p[1], p[3]), t3 = minus(p[1], p[3]);
    p[0] = plus(t0, t2);
    p[1] = times(minus(t0, t2), twiddles[w + 1]);
    p[2] = times(minusI(t1, t3), twiddles[w]);
    p[3] = times(plusI(t1, t3), twiddles[w + 2]);
}

void backward(inout vec2 p[4], int w) {
    vec2 a = p[0], b = timesConjugate(p[1], twiddles[w + 1]);
    vec2 c = timesConjugate(p[2], twiddles[w]), d = timesConjugate(p[3], twiddles[w + 2]);
    vec2 t0 = plus(a, b), t2 = minus(a, b), t1 = plus(c, d), t3 = minus(c, d);
    p[0] = plus(t0, t1);
    p[1] = plusI(t2, t3);
    p[2] = minus(t0, t1);
    p[3] = minusI(t2, t3);
}

// BUTTERFLY runs butterfly number n of the stage whose points are quarter apart,
// on the points of store from start on. GLSL cannot pass a buffer to a function.
#define BUTTERFLY(store, start, n, quarter, isForward) {            \
    int j = (n) & ((quarter) - 1), at = (start) + 4 * ((n) - j) + j; \
    vec2 p[4];                                                      \
    for (int i = 0; i < 4; i++) p[i] = store[at + i * (quarter)];   \
    if (isForward) forward(p, 3 * ((quarter) + j));                 \
    else backward(p, 3 * ((quarter) + j));                          \
    for (int i = 0; i < 4; i++) store[at + i * (quarter)] = p[i];   \
}
