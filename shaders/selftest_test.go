//go:build cgo && linux

package shaders

import (
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/tomogl/tomogl/internal/testkit/gllayer"
)

func TestEveryKernelPassesTheSelfTest(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles every variant")
	}
	found, err := Examine(Options{})
	if err != nil || len(found.Checks) != len(variants)+len(soleVariants)+1 || !found.Usable { // one is with overlap
		t.Fatalf("%+v, %v", found, err)
	}
	for _, check := range found.Checks {
		if !check.Passed() || check.Samples == 0 {
			t.Errorf("%s, with %s", check, check.Parameters)
		}
	}
}

// sabotage makes the engine compile one shader with a change.
func sabotage(t *testing.T, e *glEngine, shader, old, replacement string) {
	t.Helper()
	e.programs = nil
	gllayer.Use(t, gllayer.Fault(t, shader, old, replacement))
}

// Each fault is of a kind that some GPU or compiler might have.
func TestSelfTestRejectsWrongKernels(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles many shaders")
	}
	e, texture, alu := openEngine(t, gllayer.Options{}), variants[len(variants)-1], variants[0].narrowed(2)
	for _, fault := range []struct {
		name             string
		variant          variant
		shader, old, bad string
	}{
		{"7-bit weights", texture, "texture", "(position >> 16)) * perPosition",
			"(position >> 17 << 1)) * perPosition"},
		{"20-bit coordinates", texture, "texture", "float(start + (position >> 16))",
			"float(start + (position >> 16) & (start < 1 << 20 ? ~0 : ~1))"},
		{"23-bit results", texture, "texture", "ivec4(moved);", "ivec4(moved) & ~1;"},
		{"truncated sums", alu, "alu", "vec2(sums & 0xffff)", "vec2(sums & 0xff80)"},
		{"saturating sums", alu, "alu", "ivec2(sum, coarse)", "ivec2(clamp(sum, -0x7ff00000, 0x7ff00000), coarse)"},
		{"outliers forgotten", alu, "alu", "sum -= readDirectly", "sum -= 0 * readDirectly"},
		{"a reordered butterfly", alu, "convolve", "p[0] = plus(t0, t2);", "p[0] = plus(plus(t0, p[1]), p[3]);"},
		{"a shorter logarithm", alu, "normalise", "(sum * t) * t + t", "(sum * t + 1.0) * t"},
		{"uncounted repairs", alu, "blank", "uint(isBlank(line))", "0u"},
		{"a true division", coneVariant, "cone", "rise = reciprocal(depth)", "rise = 1.0 / depth"},
		{"a ray overlooked", projectorVariant, "back", "(1.0 + SLACK)", "0.9"},
		{"one sum of shifts", projectorVariant, "shear", "second += weights.y * pixel", "first += weights.y * pixel"},
		{"one long sum", projectorVariant, "forward", "other += weights", "sum += weights"},
		{"parts in one order", projectorVariant, "forward", "ray.lines == 1 && ray.slope < 0", "false"},
		{"a regrouped matrix", generalVariant, "general", "((p.x * f.x + p.y * f.y) + p.z * f.z) + f.w", "(p.x * f.x + p.y * f.y) + (p.z * f.z + f.w)"},
		{"half turns without the arctangent", generalVariant, "general", "int k = 2;", "int k = 1;"},
		{"a corner overlooked", generalProjectorVariant, "general_back", "high + SLACK", "high - SLACK"},
		{"a shift from its far end", hierarchyVariant, "merge", "for (int i = 1; i < TAPS; i++) value", "for (int i = TAPS - 1; i > 0; i--) value"},
		{"coarser taps", fourierVariant, "gather", "tapsAt(position)", "tapsAt(position) / (2 * WIDTH) * (2 * WIDTH)"},
	} {
		sabotage(t, e, fault.shader, fault.old, fault.bad)
		if check := selfTest(e, candidate{variant: fault.variant}); check.Err != nil || check.Differing == 0 {
			t.Errorf("with %s, %s", fault.name, check)
		}
	}
}

func TestAFailingKernelRunsOnlyByName(t *testing.T) {
	e, texture := openEngine(t, gllayer.Options{}), candidate{variant: variants[len(variants)-1]}
	sabotage(t, e, "texture", "ivec4(moved);", "ivec4(moved) & ~255;")
	choose := func(force bool, candidates ...candidate) (*Backend, error) {
		b := &Backend{engine: e, device: deviceOf(0, e.info()), tested: map[variant]error{}}
		return b, b.choose(candidates, force)
	}
	if b, err := choose(false, texture, candidate{variant: variants[0]}); err != nil || b.Describe().Kernel != "alu" {
		t.Errorf("auto did not pass over the failing kernel: %v", err)
	}
	if _, err := choose(false, texture); err == nil || !strings.Contains(err.Error(), "fails the self-test") {
		t.Errorf("with no good kernel: %v", err)
	}
	b, err := choose(true, texture)
	if err != nil || len(b.Warnings()) != 1 || !strings.Contains(b.Warnings()[0], "by up to") {
		t.Errorf("by name: %v", err)
	}
}

func TestAFilterThatIsOneULPLowGivesTheSameBits(t *testing.T) {
	e := openEngine(t, gllayer.Options{})
	sabotage(t, e, "texture", "vec4 filtered = textureLod(texels, at, 0.0);", `
		uvec4 bits = floatBitsToUint(textureLod(texels, at, 0.0));
		vec4 filtered = uintBitsToFloat(bits - min(bits & 0x7fffffffu, 1u));`)
	if check := selfTest(e, candidate{variant: firstOf("texture")}); !check.Passed() {
		t.Error(check)
	}
}

func TestADriverWithoutSoundSharedContextsIsUsedWithoutThem(t *testing.T) {
	var computing atomic.Int64
	e := openEngine(t, gllayer.Options{Replace: replacements{
		"glBufferSubData": func(c gllayer.Call) uintptr {
			computing.Store(int64(unix.Gettid()))
			return c.Check()
		},
		"glCopyBufferSubData": func(c gllayer.Call) uintptr {
			const size = 4
			if computing.Load() != int64(unix.Gettid()) && c.Args[size] > 1<<10 {
				c.Args[size] /= 2
			}
			return c.Check()
		},
	}})
	b := &Backend{engine: e, device: deviceOf(0, e.info()), tested: map[variant]error{}}
	if err := b.choose([]candidate{{variant: firstOf("texture"), copying: copying{overlap: true}}}, false); err != nil {
		t.Fatal(err)
	}
	if b.choice.overlap || b.Warnings() != nil {
		t.Errorf("chose %v, with the warnings %q", b.choice, b.Warnings())
	}
}

// Mesa accepts some things that other drivers refuse, so the reference compiler is asked too.
func TestShadersAreValidGLSL(t *testing.T) {
	if testing.Short() {
		t.Skip("starts many programs")
	}
	for _, p := range allPrograms(t) {
		validator := exec.CommandContext(t.Context(), "glslangValidator", "--stdin", "-S", "comp")
		validator.Stdin = strings.NewReader(source(p.name, p.variant) + p.ending)
		if output, err := validator.CombinedOutput(); err != nil || strings.Contains(string(output), "WARNING") {
			t.Errorf("%s with %v: %v\n%s", p.name, p.variant, err, output)
		}
	}
}
