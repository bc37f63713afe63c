// What the shaders of a parallel beam's projector share. Twins: internal/arith/rays/shear.go and cpu/projector_shear.go.

#include "project.glsl"

// rays.Stretch
struct Stretch {
    float from, step, to, high, lead, narrow;
    int taps, lowest;
};

// rays.ShearedView
struct ShearedView {
    int view;
    float own, beside;
    Stretch toColumns, toSheared;
};

layout(std430, binding = 3) buffer Sheared { Value sheared[]; }; // (view of the table, sample, slice)
layout(std430, binding = 4) readonly buffer Table { ShearedView table[]; };
layout(std430, binding = 5) readonly buffer Shifts { int shifts[]; };

uniform int samples, allViews; // of sheared
uniform bool isBack;
