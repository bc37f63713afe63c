//go:build cgo && linux && drivers

package shaders

// These tests are slow, or need Mesa's Vulkan drivers. scripts/test-drivers.sh runs them.

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/testkit/gllayer"
)

var (
	fused = regexp.MustCompile(`\bv_(pk_)?(fma|mad|mac)\w*_(mix\w*|f\d\d)\w*`)
	spill = regexp.MustCompile(`(?m)^(Spilled [SV]GPRs|Scratch size): [1-9].*`)
)

// amdCompiler returns the function that finds the spills and fused multiply-adds in a shader's code for RDNA2.
func amdCompiler(t *testing.T) func(source string) []string {
	folder := t.TempDir()
	radv, glsl, spirv := filepath.Join(folder, "radv"), filepath.Join(folder, "s.comp"), filepath.Join(folder, "s.spv")
	run := func(name string, args ...string) string {
		command := exec.CommandContext(t.Context(), name, args...)
		command.Env = append(os.Environ(), "RADV_FORCE_FAMILY=navi21", "RADV_DEBUG=shaders,shaderstats,nocache")
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", name, err, output)
		}
		return string(output)
	}
	run("go", "build", "-o", radv, "../internal/testkit/radv")
	return func(source string) []string {
		if err := os.WriteFile(glsl, []byte(strings.Replace(source, "#version 430 core", "#version 450", 1)),
			0o600); err != nil {
			t.Fatal(err)
		}
		// Vulkan has one row of bindings: eight storage blocks, then a sampler, an image and the uniforms.
		run("glslangValidator", "-V", "-R", "--amb", "--aml", "--stb", "8", "--ssb", "8", "--sib", "9", "--sub", "10",
			glsl, "-o", spirv)
		printed := run(radv, append([]string{spirv}, strings.Fields("7 7 7 7 7 7 7 7 1 3 6")...)...)
		_, code, _ := strings.Cut(printed, "disasm:")
		if !strings.Contains(code, "s_endpgm") || !strings.Contains(code, "Scratch size:") {
			t.Fatalf("this is not the output of AMD's compiler:\n%s", printed)
		}
		return append(fused.FindAllString(code, -1), spill.FindAllString(code, -1)...)
	}
}

func TestAMDsCompilerNeitherSpillsNorFuses(t *testing.T) {
	faults := amdCompiler(t)
	for _, p := range allPrograms(t) {
		if found := faults(source(p.name, p.variant) + p.ending); len(found) > 0 {
			t.Errorf("%s with %v has %q", p.name, p.variant, found)
		}
	}
	// Both would be seen.
	careless := strings.ReplaceAll(source("convolve", variant{}), "precise ", "")
	if found := faults(careless); !fused.MatchString(fmt.Sprint(found)) {
		t.Errorf("without precise there is only %q", found)
	}
	greedy := strings.Replace(source("alu", variant{tile: 128, slices: 8, texel: 1}), "WINDOW = TILE * 3 / 2",
		"WINDOW = 48", 1)
	if found := faults(greedy); !spill.MatchString(strings.Join(found, "\n")) {
		t.Errorf("with 512 sums to a thread there is only %q", found)
	}
}

// The short tests notice if any barrier() is taken out, so none is needless and none is unguarded.
func TestEveryBarrierIsMissed(t *testing.T) {
	files, err := glsl.ReadDir("glsl")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		text, err := glsl.ReadFile("glsl/" + file.Name())
		if err != nil {
			t.Fatal(err)
		}
		for _, at := range regexp.MustCompile(`barrier\(\);`).FindAllIndex(text, -1) {
			before := string(text[:at[0]])
			t.Run(fmt.Sprintf("%s:%d", file.Name(), 1+strings.Count(before, "\n")), func(t *testing.T) {
				// What follows the last include is in a shader as it is in the file.
				lead := before[strings.LastIndex(before, `.glsl"`)+len(`.glsl"`):]
				without := gllayer.Options{
					Edit: func(source string) string { return strings.Replace(source, lead+"barrier();", lead, 1) },
				}
				if len(hostileFaults(t, openEngine(t, gllayer.Options{Hostile: true}), without, eachKernel())) == 0 {
					t.Error("nothing fails without it")
				}
			})
		}
	}
}
