package release

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

var released = flag.String("released", "", "record testdata/release afresh from the `binary` at this absolute path")

var (
	root    string // the repository
	program string // the binary under test
	data    string // testdata/release
	latest  string // the release that is pinned, as its folder of stored files is named
	scans   string // the folder that scans.py filled
)

// scanTime is the modification time of the stored scan, which --resume compares and git does not keep.
var scanTime = time.Date(2026, time.January, 2, 3, 4, 5, 0, time.UTC)

func recording() bool { return *released != "" }

func TestMain(m *testing.M) {
	flag.Parse()
	dir, err := os.MkdirTemp("", "tomogl-release")
	if err != nil {
		panic(err)
	}
	status := 1
	if err := setUp(dir); err != nil {
		fmt.Println(err)
	} else {
		status = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

func setUp(dir string) error {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "TOMOGL_") && !strings.HasPrefix(name, "TOMOGL_TEST_") {
			_ = os.Unsetenv(name)
		}
	}
	var err error
	root, err = filepath.Abs("../../..")
	if err != nil {
		return err
	}
	data = filepath.Join(root, "testdata", "release")
	commit, err := os.ReadFile(filepath.Join(data, "commit"))
	if err != nil {
		return err
	}
	latest = fmt.Sprintf("%.7s", commit)
	scans = filepath.Join(dir, "scans")
	program = cmp.Or(*released, filepath.Join(dir, "tomogl.exe"))

	python := cmp.Or(os.Getenv("TOMOGL_TEST_PYTHON"), "/usr/bin/python3")
	steps := []*exec.Cmd{exec.Command(python, filepath.Join(data, "scans.py"), scans)}
	if !recording() {
		steps = append(steps, exec.Command("go", "build", "-o", program, filepath.Join(root, "cmd", "tomogl")))
	}
	for _, step := range steps {
		if out, err := step.CombinedOutput(); err != nil {
			return fmt.Errorf("%v: %w\n%s", step, err, out)
		}
	}
	if recording() {
		return store(dir, filepath.Join(data, "stored", latest))
	}
	return nil
}

// outcome is how a command ended.
type outcome struct {
	status         int
	stdout, stderr string
}

func command(dir string, variables []string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), variables...)
	return cmd
}

// visitSources makes go test run again after a change to the binary's sources. It replays a cached result unless
// something that a test has opened differs, and it does not see what the compiler opens.
var visitSources = sync.OnceValue(func() error {
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && name != "." && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
})

func run(t *testing.T, cmd *exec.Cmd) outcome {
	t.Helper()
	check(t, visitSources())
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// printed returns the standard output of a command that must succeed.
func printed(t *testing.T, args ...string) string {
	t.Helper()
	o := run(t, command(t.TempDir(), nil, args...))
	if o.status != 0 {
		t.Fatalf("tomogl %v: status %d\n%s", args, o.status, o.stderr)
	}
	return o.stdout
}

// readLines returns the lines of a file in testdata/release, without comments and empty lines.
func readLines(t *testing.T, name string) []string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(data, name))
	check(t, err)
	var lines []string
	for line := range strings.Lines(strings.ReplaceAll(string(text), "\\\n", "")) {
		line = strings.Join(strings.Fields(line), " ")
		if line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		t.Fatalf("%s is empty", name)
	}
	return lines
}

func writeLines(t *testing.T, name string, lines []string) {
	t.Helper()
	text := "# Recorded from the release by scripts/pin-release.sh.\n" + strings.Join(lines, "\n") + "\n"
	check(t, os.WriteFile(filepath.Join(data, name), []byte(text), 0o666))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
