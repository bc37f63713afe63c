// Package oracle gives tests their independent witnesses: Python with the
// readers and writers that scientists use, and measured data.
package oracle

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Python runs script with args as sys.argv[1:], and returns what it prints.
// The interpreter is $TOMOGL_TEST_PYTHON, else /usr/bin/python3. Any failure,
// a missing module too, fails the test.
func Python(t testing.TB, script string, args ...string) string {
	t.Helper()
	command := PythonCommand(t, script, args...)
	var stderr strings.Builder
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v (make test installs the modules that tests need)\n%s", command.Path, err, stderr.String())
	}
	return string(out)
}

// PythonCommand is [Python] for a script that runs beside the test. It has not been started.
func PythonCommand(t testing.TB, script string, args ...string) *exec.Cmd {
	interpreter := cmp.Or(os.Getenv("TOMOGL_TEST_PYTHON"), "/usr/bin/python3")
	return exec.CommandContext(t.Context(), interpreter, append([]string{"-c", script}, args...)...)
}

// Data returns the path of a measured file or folder, which lies in
// ../shared/data as seen from the repository. It skips the test if that is absent.
func Data(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(root(t), "..", "shared", "data", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("the measured data is absent: %v", err)
	}
	return path
}

// Tests start in their package's folder, but may leave it with t.Chdir.
var start, _ = os.Getwd()

func root(t testing.TB) string {
	t.Helper()
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Skipf("the measured data is absent: %s is not inside the repository", start)
	return ""
}
