package isa

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// binutils runs one of GNU's tools for amd64, which any Debian host can install.
func binutils(t *testing.T, input, tool string, args ...string) (string, error) {
	if path, err := exec.LookPath("x86_64-linux-gnu-" + tool); err == nil {
		tool = path
	}
	command := exec.CommandContext(t.Context(), tool, args...)
	command.Stdin = strings.NewReader(input)
	said, err := command.CombinedOutput()
	return string(said), err
}

// extensions has what GNU's assembler calls the instruction set of each suffix.
var extensions = map[string]string{
	"AVX2": "+avx2", "FMA": "+avx2+fma", "AVX512": "+avx2+fma+avx512bw+avx512dq+avx512vl",
	"VNNI": "+avx2+fma+avx512bw+avx512dq+avx512vl+avx512_vnni",
}

// beyond disassembles a function with objdump, and assembles it again for a processor that has only its own
// instruction set. It returns what the assembler refuses.
func beyond(t *testing.T, binary, symbol, suffix string) string {
	listing, err := binutils(t, "", "objdump", "--disassemble="+symbol, "--insn-width=15", binary)
	if err != nil {
		t.Fatalf("objdump: %v\n%s", err, listing)
	}
	var code strings.Builder
	for line := range strings.Lines(listing) {
		fields := strings.Split(line, "\t")
		if len(fields) != 3 || strings.HasPrefix(fields[2], "j") || strings.HasPrefix(fields[2], "call") {
			continue
		}
		if strings.HasPrefix(fields[1], "62 ") && !strings.HasPrefix(fields[2], "{evex}") {
			code.WriteString("{evex} ") // or the assembler might pick an older encoding than the one in the binary
		}
		code.WriteString(fields[2])
	}
	if !strings.Contains(code.String(), "ret") {
		t.Fatalf("%s is not in the program", symbol)
	}
	said, err := binutils(t, code.String(), "as", "-march=generic64"+extensions[suffix], "-o", filepath.Join(t.TempDir(), "again.o"))
	if err != nil {
		return err.Error() + "\n" + said
	}
	return ""
}

// Tests run only the instructions that their host has, so this one reads the bytes in the program.
func TestEachRoutineKeepsToItsInstructionSet(t *testing.T) {
	const module, root = "github.com/tomogl/tomogl/", "../../../"
	binary := filepath.Join(t.TempDir(), "tomogl")
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-w", "-o", binary, root+"cmd/tomogl")
	build.Env = append(os.Environ(), "GOOS=linux", "GOARCH=amd64")
	if said, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, said)
	}
	files, _ := filepath.Glob(root + "internal/arith/*/*_amd64.s")
	routine, count := regexp.MustCompile(`(?m)^TEXT ·(\w+?(AVX2|FMA|AVX512|VNNI)?)\(`), 0
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range routine.FindAllStringSubmatch(string(text), -1) {
			symbol := module + filepath.Dir(strings.TrimPrefix(file, root)) + "." + match[1] + ".abi0"
			if refused := beyond(t, binary, symbol, match[2]); refused != "" {
				t.Errorf("%s needs more than %q: %s", symbol, match[2], refused)
			}
			count++
		}
	}
	if count < 100 {
		t.Errorf("found only %d routines", count)
	}
}

func TestTheDisassemblerNoticesAForeignInstruction(t *testing.T) {
	for _, c := range []struct {
		instruction, suffix string
		foreign             bool
	}{
		{"vaddps %ymm15,%ymm1,%ymm2", "AVX2", false},
		{"vaddps %ymm16,%ymm1,%ymm2", "AVX2", true},
		{"{evex} vaddps %ymm0,%ymm1,%ymm2", "FMA", true},
		{"vfmadd231ps %ymm0,%ymm1,%ymm2", "AVX2", true},
		{"shlx %rax,%rbx,%rcx", "AVX2", true},
		{"vaddps %ymm16,%ymm1,%ymm2", "AVX512", false},
		{"vpdpwssd %zmm0,%zmm1,%zmm2", "AVX512", true},
		{"vpermb %zmm0,%zmm1,%zmm2", "VNNI", true},
	} {
		object := filepath.Join(t.TempDir(), "planted.o")
		if said, err := binutils(t, "f:\n"+c.instruction+"\nret\n", "as", "-o", object); err != nil {
			t.Fatalf("as: %v\n%s", err, said)
		}
		if refused := beyond(t, object, "f", c.suffix); (refused != "") != c.foreign {
			t.Errorf("%s in %s: refused with %q", c.instruction, c.suffix, refused)
		}
	}
}
