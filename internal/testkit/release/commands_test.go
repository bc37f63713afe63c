package release

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// result is a line of results.txt: what the release did for each step of a line of commands.txt.
type result struct {
	Line  string  `json:"line"`
	Steps []facts `json:"steps"`
}

// TestCommands runs each line of commands.txt with its settings as flags, as variables and in a config file.
func TestCommands(t *testing.T) {
	if recording() {
		writeLines(t, "keys.txt", configKeys(t))
		recordResults(t)
	}
	results := readResults(t)
	keys := readLines(t, "keys.txt")
	for _, line := range readLines(t, "commands.txt") {
		name := strings.ReplaceAll(line[:min(len(line), 100)], "/", ":") // -run would split it at a slash
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if results[line] == nil {
				t.Fatal("this line has no recorded result: run scripts/pin-release.sh")
			}
			if !withGPU && strings.Contains(line, "--backend=gpu") {
				t.Skip("this build has no GPU backend")
			}
			for _, way := range spellingsOf(line, keys) {
				for i, got := range play(t, line, way) {
					compare(t, fmt.Sprintf("step %d, by %s", i+1, way), got, results[line][i])
				}
			}
		})
	}
}

func compare(t *testing.T, what string, got, want facts) {
	t.Helper()
	for _, name := range slices.Sorted(maps.Keys(want)) {
		value, present := got[name]
		switch {
		case !present:
			t.Errorf("%s: %s is missing; the release has %v", what, name, want[name])
		case !reflect.DeepEqual(value, want[name]):
			t.Errorf("%s: %s is %#v; the release has %#v", what, name, value, want[name])
		}
	}
}

// play runs the steps of a line in a new folder, and returns the facts of each.
func play(t *testing.T, line string, way spelling) []facts {
	t.Helper()
	dir := t.TempDir()
	check(t, os.Symlink(scans, filepath.Join(dir, "scans")))
	if strings.Contains(line, "stored/") {
		check(t, os.CopyFS(filepath.Join(dir, "stored"), os.DirFS(filepath.Join(data, "stored"))))
		check(t, os.Chtimes(filepath.Join(dir, "stored", "scan.h5"), scanTime, scanTime))
	}
	keys := readLines(t, "keys.txt")
	var all []facts
	for _, step := range parseSteps(line) {
		cmd := step.command(t, dir, way, keys)
		o := run(t, cmd)
		var object any
		if err := json.Unmarshal([]byte(o.stdout), &object); err != nil {
			t.Fatalf("%v printed no JSON: %v\n%s%s", cmd, err, o.stdout, o.stderr)
		}
		if o.status != 0 {
			t.Logf("%v: status %d\n%s", cmd.Args[1:], o.status, o.stderr)
		}
		f := facts{"status": float64(o.status)}
		if slices.Contains(step.args, "--quiet") {
			f["silent"] = o.stderr == ""
		}
		f.addJSON("", object)
		check(t, f.addFiles(dir))
		all = append(all, f)
	}
	return all
}

func recordResults(t *testing.T) {
	t.Helper()
	var lines []string
	for _, line := range readLines(t, "commands.txt") {
		text, err := json.Marshal(result{line, play(t, line, asFlags)})
		check(t, err)
		lines = append(lines, string(text))
	}
	writeLines(t, "results.txt", lines)
}

func readResults(t *testing.T) map[string][]facts {
	t.Helper()
	results := map[string][]facts{}
	for _, line := range readLines(t, "results.txt") {
		var r result
		check(t, json.Unmarshal([]byte(line), &r))
		results[r.Line] = r.Steps
	}
	return results
}
