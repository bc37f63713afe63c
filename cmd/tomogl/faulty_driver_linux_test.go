//go:build cgo && drivers

package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/testkit/gllayer"
)

// These compile many shaders, so make test-drivers runs them.

func TestCompareNamesTheStageOfAFaultyShader(t *testing.T) {
	t.Chdir(t.TempDir())
	const cone = " --geometry cone --source-axis 100mm --source-detector 200mm --pixel-size 1mm --angles 0:360"
	runHere(t, 0, "phantom -o parallel.h5 --columns 48 --views 40 --rows 6 --noise 0.01")
	runHere(t, 0, "phantom -o cone.tif --columns 32 --views 40 --rows 16"+cone)
	const alu, texture = "parallel.h5 --slices 2:4 --kernel alu", "parallel.h5 --slices 2:4 --kernel texture"
	for _, fault := range []struct{ stage, scan, shader, old, bad string }{
		{"normalise", texture, "unpack", "= square[y][x];", "= square[y][x] ^ 256u;"},
		{"normalise", texture, "normalise", "(sum * t) * t + t", "(sum * t + 1.0) * t"},
		{"filter", texture, "pad", "+ leak * previous", "+ leak * padded(point)"},
		{"filter", texture, "convolve", "p[0] = plus(t0, t2);", "p[0] = plus(plus(t0, p[1]), p[3]);"},
		{"quantise", texture, "peaks", "atomicMax(largest[0], own.x);", "atomicMax(largest[0], own.x + (1u << 23));"},
		{"quantise", texture, "scales", "result = gain *", "result = 1.001 * gain *"},
		{"quantise", texture, "quantise", "viewTable[firstView + view].dither", "0.0"},
		{"quantise", texture, "quantise", "float(256 * here[lane + i])", "float(256 * here[lane + i] + 16)"},
		{"backproject", texture, "texture", "ivec4(moved);", "ivec4(moved) & ~255;"},
		{"backproject", alu, "alu", "& 255, rest", "& 254, rest"},
		{"filter", "cone.tif" + cone, "spread", "< TINY_BITS", "< 0x3a000000u"},
		{"backproject", "cone.tif --slant 2" + cone, "general", "magnification = reciprocal(depth)", "magnification = 1.0 / depth"},
		{"backproject", "cone.tif" + cone, "cone", "rise = reciprocal(depth)", "rise = 1.0 / depth"},
	} {
		t.Run(fault.shader, func(t *testing.T) {
			gllayer.Use(t, gllayer.Fault(t, fault.shader, fault.old, fault.bad))
			found := jsonOf[struct {
				Differing int
				First     struct {
					Stage  string
					Sample *struct{ Row int }
				} `json:"first_difference"`
			}](t, runHere(t, 1, "compare --center middle --json --junit junit.xml "+fault.scan))
			if found.Differing == 0 || found.First.Stage != fault.stage {
				t.Errorf("got %+v, want %s named", found, fault.stage)
			}
			if sample := found.First.Sample; fault.scan == texture && sample != nil && sample.Row != 2 &&
				sample.Row != 3 {
				t.Errorf("row %d was not compared", sample.Row)
			}
			if message := readJUnit(t, "junit.xml").Cases[1].Failure.Message; !strings.HasSuffix(message,
				"differs: "+fault.stage) {
				t.Errorf("the JUnit report says %q", message)
			}
		})
	}
}

func TestAGPUWhoseTextureUnitRoundsIsUsable(t *testing.T) {
	t.Chdir(t.TempDir())
	gllayer.Use(t, gllayer.Fault(t, "texture", "ivec4(moved);", "ivec4(moved) & ~255;"))
	type verdict struct {
		Version        string
		Passed, Usable bool
		Devices        []struct {
			Usable   bool
			Checks   []struct{ Passed bool }
			Messages *[]string `json:"driver_messages"`
		}
	}
	found := jsonOf[verdict](t, runHere(t, 0, "selftest --backend gpu --usable --json --junit junit.xml"))
	gpu, report := found.Devices[0], readJUnit(t, "junit.xml")
	if found.Passed || !found.Usable || !gpu.Usable || gpu.Messages == nil || found.Version == "" {
		t.Errorf("got %+v", found)
	}
	failed := len(slices.DeleteFunc(slices.Clone(gpu.Checks), func(c struct{ Passed bool }) bool { return c.Passed }))
	if report.Tests != len(gpu.Checks) || report.Skipped != failed || report.Failures != 0 {
		t.Errorf("%d of %d checks failed, and the report is %+v", failed, len(gpu.Checks), report)
	}
	// With no other kernel to pick, it is not.
	for _, line := range []string{"selftest", "selftest --usable", "bench --usable --columns 32 --rows 2"} {
		found = jsonOf[verdict](t, runHere(t, 1, line+" --kernel texture --json --junit junit.xml"))
		if report = readJUnit(t, "junit.xml"); found.Usable || report.Failures < failed {
			t.Errorf("%s: got %+v and %+v", line, found, report)
		}
	}
}
