// What the general backprojector and the general projector share. Twins: internal/arith/general/loops.go.

#include "reciprocal.glsl"

// Affine.at
float affine(vec4 f, vec3 p) {
    precise float value = ((p.x * f.x + p.y * f.y) + p.z * f.z) + f.w;
    return value;
}

struct Tap {
    ivec2 cell; // column, row
    float left, right, down;
};

// Taps.setColumn and Taps.setRow
Tap tapAt(vec2 position, vec2 low, vec2 high, float weight) {
    precise vec2 within = min(max(position, low), high);
    ivec2 whole = ivec2(within);
    precise vec2 fraction = within - vec2(whole);
    precise float right = fraction.x * weight, left = weight - right;
    return Tap(whole, left, right, fraction.y);
}

// interpolateGo, of the upper and the lower sample on the left, and those on the right.
float interpolate(Tap tap, vec4 near) {
    precise float upper = near.x * tap.left + near.z * tap.right, lower = near.y * tap.left + near.w * tap.right;
    precise float value = upper + tap.down * (lower - upper);
    return value;
}
