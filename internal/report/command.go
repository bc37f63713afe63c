package report

import (
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/cluster/slurm"
)

// Command returns the text for a POSIX shell that runs tomogl recon in a folder, without some of its variables.
// The flags come last, so that more can be added.
func Command(dir, input string, flags []string, unset ...string) string {
	const lineWidth = 100
	if strings.HasPrefix(input, "-") {
		input = "./" + input
	}
	text, line := "cd "+string(slurm.Quote(dir))+" &&\n", "tomogl recon "+string(slurm.Quote(input))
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
	if slices.ContainsFunc(append([]string{dir, input}, flags...), func(word string) bool { return strings.Contains(word, "\n") }) {
		text = "newline='\n'\n" + text // which Quote relies on
	}
	return text + line
}
