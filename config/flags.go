package config

import (
	"cmp"
	"errors"
	"os"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"github.com/tomogl/tomogl/internal/setting"
)

// flagValue keeps a flag's text, which [Load] parses as it does that of the other sources.
type flagValue struct{ text, placeholder string }

func (v *flagValue) String() string        { return v.text }
func (v *flagValue) Set(text string) error { v.text = text; return nil }
func (v *flagValue) Type() string          { return v.placeholder }

// Bind adds --config to flags, and a flag for each named setting. The heading of a group in
// docs/reference/settings.md, such as "Corrections", stands for its settings. No name stands for all.
func Bind(flags *pflag.FlagSet, names ...string) {
	flags.SortFlags = false
	for _, row := range setting.Table() {
		if len(names) > 0 && !row.Among(names...) {
			continue
		}
		if row.Value == "" {
			flags.BoolP(row.Name, row.Short, false, row.Description())
		} else {
			flags.VarP(&flagValue{row.Preset, row.Value}, row.Name, row.Short, row.Description())
		}
		row.Mark(flags.Lookup(row.Name))
	}
	flags.Var(&flagValue{placeholder: "FILE"}, setting.FileFlag,
		"read settings from a YAML, TOML or JSON file; TOMOGL_* variables beat it, and flags beat both")
}

// Load returns the settings of flags that [Bind] made, once they are parsed. A flag beats its TOMOGL_* variable,
// which beats the file that --config names. Settings without a flag keep their defaults, so that one file serves
// every command. Beside an error it returns the settings that are valid.
func Load(flags *pflag.FlagSet) (Settings, error) {
	sources := viper.New()
	failure := sources.BindPFlags(flags)
	flags.VisitAll(func(flag *pflag.Flag) {
		failure = errors.Join(failure, sources.BindEnv(flag.Name, setting.Variable(flag.Name)))
	})
	path := sources.GetString(setting.FileFlag)
	if path != "" {
		file, err := readFile(path)
		failure = errors.Join(failure, err, sources.MergeConfigMap(file))
	}
	s := Settings(setting.Values{}.From(path))
	for _, row := range setting.Table() {
		flag := flags.Lookup(row.Name)
		if setting.RowOf(flag) != nil && sources.IsSet(row.Name) {
			failure = cmp.Or(failure, s.set(row.Name, sources.GetString(row.Name), origin(flag, path)))
		}
	}
	return s, failure
}

// origin names where a setting's value was found, which viper does not tell.
func origin(flag *pflag.Flag, path string) string {
	switch {
	case flag.Changed:
		return "--" + flag.Name
	case os.Getenv(setting.Variable(flag.Name)) != "":
		return setting.Variable(flag.Name)
	}
	return path + ": " + flag.Name
}
