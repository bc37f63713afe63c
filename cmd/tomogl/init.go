package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/setting"
)

func initCommand() *cobra.Command {
	var path string
	var overwrite, asJSON bool
	cmd := &cobra.Command{
		Use:   "init [FILE]",
		Short: "Write a commented config file",
		Long: `Write a config file in which every setting is explained and commented out.
FILE is YAML or TOML, as its ending says; - prints YAML.`,
		Example: `  tomogl init
  tomogl recon scan.h5 -o slices/ --config tomogl.yaml`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				path = args[0]
			}
			result := setting.Template("yaml")
			if path != "-" {
				if err := writeTemplate(path, overwrite); err != nil {
					return err
				}
				result = fmt.Sprintf("wrote %s; use it with --config %s\n", path, path)
			}
			if asJSON && path != "-" {
				return printJSON(cmd.OutOrStdout(), map[string]string{"output": path})
			}
			_, err := io.WriteString(cmd.OutOrStdout(), result)
			return err
		},
	}
	cmd.Flags().StringVarP(&path, "output", "o", "tomogl.yaml", "the `FILE` to write")
	cmd.Flags().BoolVar(&overwrite, "overwrite", false, "replace an existing file")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as one JSON object")
	return cmd
}

func writeTemplate(path string, overwrite bool) error {
	format, err := setting.FileFormat(path)
	if err != nil {
		return err
	}
	if format == "json" {
		return fmt.Errorf("%s: JSON has no comments; name the file .yaml or .toml", path)
	}
	file := output.File{Path: path, Overwrite: overwrite}
	if err := (output.Files{Small: []output.File{file}}).Check(); err != nil {
		return err
	}
	return file.Write(func(w io.Writer) error {
		_, err := io.WriteString(w, setting.Template(format))
		return err
	})
}
