//go:build cgo && !darwin

package shaders

import (
	"os/exec"
	"strings"
	"testing"
)

func TestEveryKernelPassesTheSelfTest(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles every variant")
	}
	checks, err := SelfTest(Options{})
	if err != nil || len(checks) != len(variants)+1 {
		t.Fatalf("%d checks, %v", len(checks), err)
	}
	for _, check := range checks {
		if !check.Passed() || check.Samples == 0 {
			t.Errorf("%s, with %s", check, check.Parameters)
		}
	}
}

// sabotage makes the engine compile one shader with a change.
func sabotage(t *testing.T, e *glEngine, shader, old, replacement string) {
	t.Helper()
	e.programs = nil
	e.source = func(name string, v variant) string {
		text := source(name, v)
		if name == shader && !strings.Contains(text, old) {
			t.Errorf("%s no longer has %q", shader, old)
		}
		if name == shader {
			return strings.Replace(text, old, replacement, 1)
		}
		return text
	}
}

// Each fault is of a kind that some GPU or compiler might have.
func TestSelfTestRejectsWrongKernels(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles many shaders")
	}
	e, texture, alu := openEngine(t), variants[len(variants)-1], variants[0].narrowed(2)
	for _, fault := range []struct {
		name             string
		variant          variant
		shader, old, bad string
	}{
		{"7-bit weights", texture, "texture", "(position >> 16)) * perPosition", "(position >> 17 << 1)) * perPosition"},
		{"20-bit coordinates", texture, "texture", "float(start + (position >> 16))", "float(start + (position >> 16) & (start < 1 << 20 ? ~0 : ~1))"},
		{"23-bit results", texture, "texture", "row), 0.0));", "row), 0.0)) & ~1;"},
		{"truncated sums", alu, "alu", "vec2(sums & 0xffff)", "vec2(sums & 0xff80)"},
		{"saturating sums", alu, "alu", "ivec2(sum, coarse)", "ivec2(clamp(sum, -0x7ff00000, 0x7ff00000), coarse)"},
		{"outliers forgotten", alu, "alu", "sum -= readDirectly", "sum -= 0 * readDirectly"},
		{"a reordered butterfly", alu, "convolve", "p[0] = plus(t0, t2);", "p[0] = plus(plus(t0, p[1]), p[3]);"},
		{"a shorter logarithm", alu, "normalise", "(sum * t) * t + t", "(sum * t + 1.0) * t"},
		{"uncounted repairs", alu, "blank", "uint(isBlank(line))", "0u"},
		{"a true division", coneVariant, "cone", "rise = reciprocal(depth)", "rise = 1.0 / depth"},
	} {
		sabotage(t, e, fault.shader, fault.old, fault.bad)
		if check := selfTest(e, fault.variant); check.Err != nil || check.Differing == 0 {
			t.Errorf("with %s, %s", fault.name, check)
		}
	}
}

func TestAFailingKernelRunsOnlyByName(t *testing.T) {
	e, texture := openEngine(t), candidate{variant: variants[len(variants)-1]}
	sabotage(t, e, "texture", "row), 0.0));", "row), 0.0)) & ~255;")
	device := deviceOf(0, e.info())
	if b, err := choose(e, device, []candidate{texture, {variant: variants[0]}}, false); err != nil || b.Describe().Kernel != "alu" {
		t.Errorf("auto did not pass over the failing kernel: %v", err)
	}
	if _, err := choose(e, device, []candidate{texture}, false); err == nil || !strings.Contains(err.Error(), "fails the self-test") {
		t.Errorf("with no good kernel: %v", err)
	}
	b, err := choose(e, device, []candidate{texture}, true)
	if err != nil || len(b.Warnings()) != 1 || !strings.Contains(b.Warnings()[0], "by up to") {
		t.Errorf("by name: %v", err)
	}
}

// Mesa accepts some things that other drivers refuse, so the reference compiler is asked too.
func TestShadersAreValidGLSL(t *testing.T) {
	if testing.Short() {
		t.Skip("starts many programs")
	}
	files, err := glsl.ReadDir("glsl")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		name, isShader := strings.CutSuffix(file.Name(), ".comp")
		if !isShader {
			continue
		}
		uses := map[variant]bool{}
		for _, v := range variants {
			if v.kernel == name || name == "quantise" {
				uses[v], uses[v.narrowed(1)], uses[v.narrowed(2)] = true, true, true
			}
		}
		if len(uses) == 0 {
			uses[variant{}] = true
		}
		for v := range uses {
			validator := exec.CommandContext(t.Context(), "glslangValidator", "--stdin", "-S", "comp")
			validator.Stdin = strings.NewReader(source(name, v))
			if output, err := validator.CombinedOutput(); err != nil || strings.Contains(string(output), "WARNING") {
				t.Errorf("%s with %v: %v\n%s", file.Name(), v, err, output)
			}
		}
	}
}
