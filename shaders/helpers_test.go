//go:build cgo && linux

package shaders

import (
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/arith/formula"
	"github.com/tomogl/tomogl/internal/testkit/gllayer"
	"github.com/tomogl/tomogl/recon"
)

// Every test here runs under the layer, which checks the memory barriers and the fences.
func TestMain(m *testing.M) { gllayer.Main(m) }

// openEngine opens the first device. A machine without one fails the test:
// Mesa's llvmpipe runs anywhere.
func openEngine(t testing.TB, layer gllayer.Options) *glEngine {
	t.Helper()
	gllayer.Use(t, layer)
	var first *glEngine
	if err := eachEngine(0, func(e engine) bool { first = e.(*glEngine); return false }); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(first.close)
	return first
}

// untested returns a backend that uses a variant without the self-test.
func untested(e engine, v variant) *Backend {
	return &Backend{
		engine: e, device: deviceOf(0, e.info()), choice: candidate{variant: v, copying: copying{overlap: true}},
		forced: true, tested: map[variant]error{coneVariant: nil, fourierVariant: nil, hierarchyVariant: nil, projectorVariant: nil},
	}
}

func cpuBackend(t testing.TB) recon.Backend {
	t.Helper()
	backend, err := cpu.New(cpu.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return backend
}

// firstOf returns a kernel's default variant.
func firstOf(kernel string) variant {
	return variants[slices.IndexFunc(variants, func(v variant) bool { return v.kernel == kernel })]
}

// eachKernel returns a cheap variant of every kernel. Together their self-tests run every shader.
func eachKernel() []variant {
	all := slices.Clone(soleVariants)
	for _, kernel := range Kernels() {
		all = append(all, firstOf(kernel).narrowed(2))
	}
	return all
}

// shaderNames returns the names of all the shaders.
func shaderNames(t testing.TB) (names []string) {
	t.Helper()
	files, err := glsl.ReadDir("glsl")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		if name, isShader := strings.CutSuffix(file.Name(), ".comp"); isShader {
			names = append(names, name)
		}
	}
	return names
}

// allPrograms returns every shader in every form that a driver may be given.
func allPrograms(t testing.TB) (all []programKey) {
	t.Helper()
	for _, name := range shaderNames(t) {
		before := len(all)
		for _, wide := range variants {
			for count := 1; count <= wide.slices; count *= 2 {
				key := programKey{name: name, variant: wide.narrowed(count)}
				if name == "quantise" {
					key.variant = key.variant.layout()
				}
				if (name == wide.kernel || name == "quantise") && !slices.Contains(all, key) {
					all = append(all, key)
				}
			}
		}
		switch {
		case name == "formula":
			var f formula.Formula // with every operation
			x := f.Load(0).Minus(f.Beside(1, -1))
			f.Store(0, x.Times(x).Plus(x).AtLeast(f.Constant(1)).AtMost(f.Constant(9)).OverRoot())
			all = append(all, programKey{name: name, ending: f.GLSL()})
		case name == "convolve":
			all = append(all, programKey{name: name}, programKey{name: name, variant: shortVariant})
		case slices.Contains([]string{"forward", "back", "shear", "stretch"}, name):
			all = append(all, programKey{name: name}, programKey{name: name, variant: projectorVariant})
		case len(all) == before:
			all = append(all, programKey{name: name})
		}
	}
	return all
}
