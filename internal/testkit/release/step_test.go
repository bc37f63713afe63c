package release

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// step is one command of a line of commands.txt.
type step struct {
	variables []string
	args      []string
}

func parseSteps(line string) []step {
	var steps []step
	for text := range strings.SplitSeq(line, ";") {
		words := strings.Fields(text)
		first := slices.IndexFunc(words, func(word string) bool { return !strings.HasPrefix(word, "TOMOGL_") })
		s := step{variables: words[:first:first], args: append(words[first:], "--json")}
		if s.args[0] == "recon" && !strings.Contains(text, "--output=") {
			s.args = append(s.args, "--output=out.npy")
		}
		if s.args[0] == "recon" && !strings.Contains(text, "--backend=") && !strings.Contains(text, "--device=") {
			s.args = append(s.args, "--backend=cpu")
		}
		steps = append(steps, s)
	}
	return steps
}

// settings separates the flags that could be variables or config keys from the other arguments.
func (s step) settings(keys []string) (settings map[string]string, rest []string) {
	namesConfig := slices.ContainsFunc(s.args, func(arg string) bool { return strings.HasPrefix(arg, "--config=") })
	takesSettings := slices.Contains([]string{"recon", "info", "submit", "compare"}, s.args[0])
	if namesConfig || len(s.variables) > 0 || !takesSettings {
		return nil, s.args
	}
	settings = map[string]string{}
	for _, arg := range s.args {
		flag, value, hasValue := strings.Cut(arg, "=")
		key, isFlag := strings.CutPrefix(flag, "--")
		switch {
		case !isFlag || !slices.Contains(keys, key):
			rest = append(rest, arg)
		case hasValue:
			settings[key] = value
		default:
			settings[key] = "true"
		}
	}
	return settings, rest
}

// spelling is a way to give settings.
type spelling string

const (
	asFlags     spelling = "flags"
	asVariables spelling = "variables"
	asConfig    spelling = "config"
)

// spellingsOf returns the ways in which a line's settings can be given.
func spellingsOf(line string, keys []string) []spelling {
	for _, s := range parseSteps(line) {
		if settings, _ := s.settings(keys); settings != nil {
			return []spelling{asFlags, asVariables, asConfig}
		}
	}
	return []spelling{asFlags}
}

// command returns the step as a command in dir, with its settings spelled in the given way.
func (s step) command(t *testing.T, dir string, way spelling, keys []string) *exec.Cmd {
	t.Helper()
	settings, rest := s.settings(keys)
	if way == asFlags || settings == nil {
		return command(dir, s.variables, s.args...)
	}
	if way == asVariables {
		var variables []string
		for key, value := range settings {
			variables = append(variables, "TOMOGL_"+strings.ToUpper(strings.ReplaceAll(key, "-", "_"))+"="+value)
		}
		return command(dir, variables, rest...)
	}
	text, err := json.Marshal(settings)
	check(t, err)
	file := filepath.Join(t.TempDir(), "settings.json")
	check(t, os.WriteFile(file, text, 0o666))
	return command(dir, nil, append(rest, "--config", file)...)
}
