package report

import (
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/cluster/slurm"
	"github.com/tomogl/tomogl/internal/input"
)

// Command returns the text for a POSIX shell that runs tomogl recon in a folder, without some of its variables.
// The flags come last, so that more can be added.
func Command(dir, named string, flags []string, unset ...string) string {
	const lineWidth = 100
	text, line := "cd "+string(slurm.Quote(dir))+" &&\n", "tomogl recon"
	for name := range strings.SplitSeq(named, input.Apart) {
		if strings.HasPrefix(name, "-") {
			name = "./" + name
		}
		line += " " + string(slurm.Quote(name))
	}
	if len(unset) > 0 {
		line = "env -u " + strings.Join(unset, " -u ") + " " + line
	}
	for _, flag := range flags {
		name, value, _ := strings.Cut(flag, "=")
		word := name + "=" + string(slurm.Quote(value))
		if len(line)+len(word) >= lineWidth {
			text, line = text+line+" \\\n", " "
		}
		line += " " + word
	}
	if slices.ContainsFunc(append([]string{dir, named}, flags...), func(word string) bool { return strings.Contains(word, "\n") }) {
		text = "newline='\n'\n" + text // which Quote relies on
	}
	return text + line
}
