//go:build cgo && linux

package shaders

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/testkit/gllayer"
	"github.com/tomogl/tomogl/internal/testkit/trial"
)

// hostileFaults runs the self-test of some variants in hostile shaders, and returns what went wrong.
func hostileFaults(t *testing.T, e *glEngine, layer gllayer.Options, tried []variant) (faults []string) {
	t.Helper()
	layer.Hostile = true
	for _, layer.Reversed = range []bool{false, true} {
		gllayer.Use(t, layer)
		e.programs = nil
		for _, v := range tried {
			if check := selfTest(e, candidate{variant: v}); !check.Passed() {
				faults = append(faults, check.String())
			}
		}
	}
	return append(faults, gllayer.Findings()...)
}

// On llvmpipe threads run in order and memory starts as zeros, which hides what a GPU would show.
func TestEveryShaderSurvivesItsHostileForm(t *testing.T) {
	e := openEngine(t, gllayer.Options{Hostile: true})
	for _, fault := range hostileFaults(t, e, gllayer.Options{}, eachKernel()) {
		t.Error(fault)
	}
	for _, name := range shaderNames(t) {
		ran := false
		for key := range e.programs {
			ran = ran || key.name == name
		}
		if !ran {
			t.Errorf("the self-test never runs %s.comp", name)
		}
	}
}

func TestEveryVariantSurvivesItsHostileFormOnAwkwardScans(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles every variant")
	}
	e, random := openEngine(t, gllayer.Options{Hostile: true, Reversed: true}), rand.New(rand.NewPCG(5, 0))
	host := cpuBackend(t)
	for _, v := range variants {
		c := trial.Random(random, 3_000_000).Reordered(random)
		trial.Equal(t, fmt.Sprintf("%v on %v", v, c), c.Run(t, untested(e, v)), c.Run(t, host))
	}
}

// These faults leave the bits alone on llvmpipe.
func TestTheHostileFormFindsWhatLLVMpipeForgives(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles many shaders")
	}
	for _, fault := range []struct{ shader, old, bad, want string }{
		{"blank", "if (COLUMN >= columns ||", "if (invalid[invalid.length() + line] == 7u || COLUMN >= columns ||",
			"blank.comp has an index out of range"},
		{"scales", "limit = largest[0] = largest[1] = 0u;", "largest[0] = largest[1] = 0u;", "fails the self-test"},
	} {
		t.Run(fault.shader, func(t *testing.T) {
			e, layer := openEngine(t, gllayer.Options{Hostile: true}), gllayer.Fault(t, fault.shader, fault.old,
				fault.bad)
			faults := hostileFaults(t, e, layer, []variant{firstOf("alu").narrowed(2)})
			if !slices.ContainsFunc(faults, func(text string) bool { return strings.Contains(text, fault.want) }) {
				t.Errorf("found %q, want %q", faults, fault.want)
			}
		})
	}
}

func TestTheLayerFindsAMissingBarrierOrFence(t *testing.T) {
	const textureFetch, alreadySignaled = 0x8, 0x911a
	for want, replace := range map[string]map[string]func(gllayer.Call) uintptr{
		"normalise.comp follows unpack.comp without a memory barrier": {"glMemoryBarrier": func(gllayer.Call) uintptr { return 0 }},
		"texture.comp follows quantise.comp without a memory barrier": {"glMemoryBarrier": func(c gllayer.Call) uintptr {
			c.Args[0] &^= textureFetch
			return c.Check()
		}},
		"unpack.comp follows a copy of another context without a fence": {"glClientWaitSync": func(gllayer.Call) uintptr { return alreadySignaled }},
	} {
		t.Run(want, func(t *testing.T) {
			selfTest(openEngine(t, gllayer.Options{Replace: replace}),
				candidate{variant: firstOf("texture"), copying: copying{overlap: true}})
			if found := gllayer.Findings(); !slices.ContainsFunc(found,
				func(text string) bool { return strings.HasPrefix(text, want) }) {
				t.Errorf("found only %q", found)
			}
		})
	}
}
