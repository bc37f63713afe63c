// Does a formula once for each sample. Its buffers and evaluate follow, from internal/arith/formula/glsl.go.

#include "range.glsl"

layout(std430, binding = 0) readonly buffer Constants { float constants[]; };

uniform int samples;

void evaluate(int i);

void main() {
    if (NUMBER < range.y) evaluate(NUMBER);
}
