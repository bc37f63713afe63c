package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/internal/inventory"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/report/junit"
)

// checking is the work of a command that makes checks. It returns them beside errDifferent too.
type checking func(ctx context.Context, c *console, args []string) ([]junit.Suite, error)

// withJUnit gives a command its work and --junit. The report is written even if the work
// ends in trouble, and replaces an earlier one, so that a CI system never shows an old result.
func withJUnit(cmd *cobra.Command, check checking) {
	var path string
	cmd.Flags().StringVar(&path, "junit", "", "also write a JUnit XML `FILE`, with a test case for each check")
	cmd.RunE = action(func(ctx context.Context, c *console, args []string) error {
		if path == "" {
			_, err := check(ctx, c, args)
			return err
		}
		// The scan's files are not known yet, so --overwrite does not reach this file.
		if !junit.MayReplace(path) {
			return fmt.Errorf("--junit %s: it exists, and is not a report of tomogl's: choose another name", path)
		}
		file := output.File{Path: path, Overwrite: true}
		all := inventory.Read(c.settings, args...)
		all.Small = []output.File{file}
		if image := cmd.Flags().Lookup("image"); image != nil && image.Changed {
			all.Small = append(all.Small, output.File{Path: image.Value.String(), Overwrite: true}) // compare judges that by itself
		}
		if err := all.Check(); err != nil {
			return err
		}
		suites, err := check(ctx, c, args)
		if err != nil && !errors.Is(err, errDifferent) {
			trouble := junit.Case{Name: "run", Error: &junit.Reason{Message: err.Error()}}
			suites = append(suites, junit.Suite{Name: cmd.CommandPath(), Cases: []junit.Case{trouble}})
		}
		if failed := file.Write(func(w io.Writer) error { return junit.Write(w, suites) }); failed != nil {
			return failed
		}
		return err
	})
}

// usableFlag gives a command --usable.
func usableFlag(cmd *cobra.Command, usable *bool) {
	cmd.Flags().BoolVar(usable, "usable", false,
		"pass if the kernels that auto picks give the right bits, even if others do not")
}
