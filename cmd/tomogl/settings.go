package main

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/setting"
)

// bind gives cmd the flags of the named settings and groups, with their completions, and --config.
func bind(cmd *cobra.Command, names ...string) {
	config.Bind(cmd.Flags(), names...)
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if row := setting.RowOf(flag); row != nil && row.Value != "" && !row.IsPath {
			complete(cmd, row.Name, slices.Concat(row.Choices, row.Hints)...)
		}
	})
}

// except returns the names of the settings in some groups that fail a test.
func except(unwanted func(*setting.Row) bool, groups []string) (names []string) {
	for _, row := range setting.Table() {
		if row.Among(groups...) && !unwanted(row) {
			names = append(names, row.Name)
		}
	}
	return names
}

// complete makes shells offer those values for one of cmd's flags.
func complete(cmd *cobra.Command, flag string, values ...string) {
	// It fails only for a flag that does not exist or has its completion already.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// wantsJSON reports whether --json is set for cmd, even if other settings are wrong.
func wantsJSON(cmd *cobra.Command) bool {
	settings, _ := config.Load(cmd.Flags()) // it returns those that are valid
	return setting.JSON.In(setting.Values(settings))
}
