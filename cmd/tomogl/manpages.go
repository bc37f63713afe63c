package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/internal/tools/manpage"
)

// manPagesCommand is for whoever packages tomogl, so the help leaves it out.
func manPagesCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "man-pages DIR",
		Short:   "Write the man pages into a folder that exists",
		Example: "  tomogl man-pages share/man/man1",
		Args:    takes("DIR"),
		Hidden:  true,
		RunE: func(cmd *cobra.Command, args []string) error {
			for name, text := range manpage.Pages(cmd.Root()) {
				if err := os.WriteFile(filepath.Join(args[0], name), []byte(text), 0o666); err != nil {
					return err
				}
			}
			return nil
		},
	}
}
