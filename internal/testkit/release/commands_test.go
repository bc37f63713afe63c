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
	Line string `json:"line"`
	// Stored is the release whose stored files the line was given, if it reads any.
	Stored string  `json:"stored,omitempty"`
	Steps  []facts `json:"steps"`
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
			if !withGPU && strings.Contains(line, "--backend=gpu") {
				t.Skip("this build has no GPU backend")
			}
			for _, stored := range storesOf(t, line) {
				want, ways := results[[2]string{line, stored}], spellingsOf(line, keys)
				if want == nil {
					t.Fatal("this line has no recorded result: run scripts/pin-release.sh")
				}
				if stored != "" && stored != latest {
					ways = ways[:1]
				}
				for _, way := range ways {
					for i, got := range play(t, line, stored, way) {
						compare(t, strings.TrimSpace(fmt.Sprintf("%s step %d, by %s", stored, i+1, way)), got, want[i])
					}
				}
			}
		})
	}
}

// storesOf returns the releases whose stored files a line is run with. For a line that reads none, that is "".
func storesOf(t *testing.T, line string) []string {
	t.Helper()
	if !strings.Contains(line, "stored/") {
		return []string{""}
	}
	return storedReleases(t, line)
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
func play(t *testing.T, line, stored string, way spelling) []facts {
	t.Helper()
	dir := t.TempDir()
	check(t, os.Symlink(scans, filepath.Join(dir, "scans")))
	if stored != "" {
		copyStored(t, dir, stored)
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
		for _, stored := range storesOf(t, line) {
			text, err := json.Marshal(result{line, stored, play(t, line, stored, asFlags)})
			check(t, err)
			lines = append(lines, string(text))
		}
	}
	writeLines(t, "results.txt", lines)
}

func readResults(t *testing.T) map[[2]string][]facts {
	t.Helper()
	results := map[[2]string][]facts{}
	for _, line := range readLines(t, "results.txt") {
		var r result
		check(t, json.Unmarshal([]byte(line), &r))
		results[[2]string{r.Line, r.Stored}] = r.Steps
	}
	return results
}
