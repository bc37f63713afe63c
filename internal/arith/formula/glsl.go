package formula

import (
	"fmt"
	"strings"
)

// GLSL returns the buffers and the function evaluate that shaders/glsl/formula.comp lacks. They do not depend
// on which buffers, offsets and constants the formula has.
func (f *Formula) GLSL() string {
	var head, body strings.Builder
	for i := range f.Buffers {
		fmt.Fprintf(&head, "layout(std430, binding = %d) buffer Buffer%d { float b%[2]d[]; };\n", i+1, i)
	}
	spellings := [ops]string{
		Load:     "uint(i + offset%[2]d) < uint(samples) ? b%[1]d[i + offset%[2]d] : 0.0",
		Constant: "constants[%[1]d * PERIOD + (i & (PERIOD - 1))]",
		Add:      "v%d + v%d", Sub: "v%d - v%d", Mul: "v%d * v%d", Min: "min(v%d, v%d)", Max: "max(v%d, v%d)",
		Root: "uintBitsToFloat(ROOT_BITS - (floatBitsToUint(v%[1]d) >> 1))",
	}
	for i, s := range f.Steps {
		if s.Op == Load {
			fmt.Fprintf(&head, "uniform int offset%d;\n", s.B)
		}
		fmt.Fprintf(&body, "    precise float v%d = %s;\n", i, fmt.Sprintf(spellings[s.Op], s.A, s.B))
	}
	for _, s := range f.Stores {
		fmt.Fprintf(&body, "    precise float s%d = v%[1]d - ROUNDER;\n    b%[2]d[i] = s%[1]d;\n", s.Step, s.Buffer)
	}
	return head.String() + "void evaluate(int i) {\n" + body.String() + "}\n"
}
