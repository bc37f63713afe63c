package manpage

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/config"
)

func TestPagesKeepTheHelpLiteral(t *testing.T) {
	run := func(*cobra.Command, []string) {}
	recon := &cobra.Command{
		Use: "recon INPUT", Short: "Reconstruct", Run: run,
		Long:    ".h5 files hold counts.\n.tif files too.\n\nThe rest:\n  a table",
		Example: `  tool recon 'a\b/*.tif' -o ~/c`,
	}
	config.Bind(recon.Flags(), "output", "filter")
	root := &cobra.Command{Use: "tool"}
	root.AddCommand(recon, &cobra.Command{Use: "secret", Hidden: true, Run: run})

	pages := Pages(root)
	if got := slices.Sorted(maps.Keys(pages)); !slices.Equal(got, []string{"tool-recon.1", "tool.1"}) {
		t.Fatalf("the pages are %v", got)
	}
	for file, parts := range map[string][]string{
		"tool.1": {`.BR tool\-recon (1)`},
		"tool-recon.1": {
			"\n\\&.h5 files hold counts.\n\\&.tif files too.\n", ".EX\nThe rest:\n  a table\n.EE\n",
			`tool recon \(aqa\eb/*.tif\(aq \-o \(ti/c`, ".SS Output\n.TP\n" + `\fB\-o, \-\-output\fP \fIPATH\fP`, "(default ramp)",
		},
	} {
		for _, part := range parts {
			if !strings.Contains(pages[file], part) {
				t.Errorf("%s lacks %q:\n%s", file, part, pages[file])
			}
		}
	}
}
