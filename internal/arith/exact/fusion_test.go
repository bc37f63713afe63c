package exact

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A pinned digest shows a fused multiply-add only if its case happens to round
// differently, so this looks for them in the code that is made for arm64.
func TestNothingFusesOnTheWayToASample(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the whole program")
	}
	// These only draw, measure or warn, or are the reference and the self-test's inputs.
	harmless := regexp.MustCompile(`/(report|preview|compare|hardcase|bench|audit)\.|gatherExhibits|` +
		`recon\.(Reference|reference|interpolate)|survey\.Check`)
	binary := filepath.Join(t.TempDir(), "tomogl")
	var listing []byte
	for _, args := range [][]string{
		{"build", "-o", binary, "../../../cmd/tomogl"},
		{"tool", "objdump", "-s", `tomogl/tomogl|^main\.`, binary},
	} {
		command := exec.CommandContext(t.Context(), "go", args...)
		command.Env = append(os.Environ(), "GOOS=linux", "GOARCH=arm64", "CGO_ENABLED=0")
		var err error
		if listing, err = command.CombinedOutput(); err != nil {
			t.Fatalf("go %s: %v\n%.2000s", args[0], err, listing)
		}
	}
	function, allowed, fused := "", 0, regexp.MustCompile(`\bFN?M(ADD|SUB)[SD]\b`)
	for line := range strings.Lines(string(listing)) {
		switch {
		case strings.HasPrefix(line, "TEXT "):
			function = strings.Fields(line)[1]
		case !strings.Contains(line, "FM") && !strings.Contains(line, "FNM") || !fused.MatchString(line):
		case harmless.MatchString(function):
			allowed++
		default:
			t.Errorf("%s fuses at %s: convert the product, or the quotient by a power of two, explicitly", function, strings.Fields(line)[0])
		}
	}
	if allowed == 0 {
		t.Error("the listing shows no fused instruction even in the reference, so it is not understood")
	}
}
