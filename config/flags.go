package config

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	fileFlag = "config"
	// groupKey is the annotation that holds the group of a flag from the table.
	groupKey = "tomogl-group"
)

// variable returns the name of a setting's environment variable.
func variable(name string) string {
	return "TOMOGL_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

// description returns the help text with the values that are allowed.
func (e setting) description() string {
	if e.choices == nil {
		return e.help
	}
	return e.help + " (" + strings.Join(e.choices, ", ") + ")"
}

// flagValue keeps a flag's text, which [Load] parses as it does the other sources'.
type flagValue struct{ text, placeholder string }

func (v *flagValue) String() string        { return v.text }
func (v *flagValue) Set(text string) error { v.text = text; return nil }
func (v *flagValue) Type() string          { return v.placeholder }

// Bind gives cmd the flags of the named settings and groups, and --config.
func Bind(cmd *cobra.Command, names ...string) {
	flags := cmd.Flags()
	flags.SortFlags = false
	for _, entry := range table {
		if !slices.Contains(names, entry.name) && !slices.Contains(names, entry.group) {
			continue
		}
		if entry.value == "" {
			flags.BoolP(entry.name, entry.short, false, entry.description())
		} else {
			flags.VarP(&flagValue{entry.preset, entry.value}, entry.name, entry.short, entry.description())
		}
		flags.Lookup(entry.name).Annotations = map[string][]string{groupKey: {entry.group}}
		if entry.value != "" && !entry.isPath {
			Complete(cmd, entry.name, slices.Concat(entry.choices, entry.hints)...)
		}
	}
	flags.Var(&flagValue{placeholder: "FILE"}, fileFlag, "read settings from a YAML, TOML or JSON file; TOMOGL_* variables beat it, and flags beat both")
}

// Complete makes shells offer those values for one of cmd's flags.
func Complete(cmd *cobra.Command, flag string, values ...string) {
	// It fails only for a flag that does not exist or has its completion already.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// sources holds the places that a command's settings come from.
type sources struct {
	flags *pflag.FlagSet
	path  string
	file  map[string]string
}

func openSources(cmd *cobra.Command) (sources, error) {
	from := sources{flags: cmd.Flags(), path: os.Getenv(variable(fileFlag))}
	if from.flags.Changed(fileFlag) {
		from.path = from.flags.Lookup(fileFlag).Value.String()
	}
	var err error
	if from.path != "" {
		from.file, err = readFile(from.path)
	}
	return from, err
}

// apply sets one setting from the first source that has it.
func (from sources) apply(s *Settings, name string) error {
	flag := from.flags.Lookup(name)
	if flag == nil || flag.Annotations[groupKey] == nil {
		return nil
	}
	var value, source string
	switch {
	case flag.Changed:
		value, source = flag.Value.String(), "--"+name
	case os.Getenv(variable(name)) != "":
		value, source = os.Getenv(variable(name)), variable(name)
	case from.file[name] != "":
		value, source = from.file[name], from.path+": "+name
	default:
		return nil
	}
	if err := s.Set(name, value); err != nil {
		return fmt.Errorf("%s %q: %w", source, value, err)
	}
	return nil
}

// Load returns the settings for a command whose flags [Bind] made and cobra has
// parsed. Settings that the command has no flag for keep their defaults, so one
// config file serves every command.
func Load(cmd *cobra.Command) (*Settings, error) {
	from, err := openSources(cmd)
	if err != nil {
		return nil, err
	}
	s := Defaults()
	for _, entry := range table {
		if err := from.apply(s, entry.name); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// WantsJSON reports whether --json is set for cmd, even if [Load] fails.
func WantsJSON(cmd *cobra.Command) bool {
	from, _ := openSources(cmd) // the other sources still count
	s := Defaults()
	return from.apply(s, "json") == nil && s.JSON
}

// Grouped splits flags into sets that are named for their groups.
func Grouped(flags *pflag.FlagSet) []*pflag.FlagSet {
	const other = "General"
	var groups []*pflag.FlagSet
	sets := map[string]*pflag.FlagSet{}
	flags.VisitAll(func(flag *pflag.Flag) {
		group := other
		if named := flag.Annotations[groupKey]; named != nil && named[0] != Messages {
			group = named[0]
		}
		if sets[group] == nil {
			sets[group] = pflag.NewFlagSet(group, pflag.ContinueOnError)
			sets[group].SortFlags = false
			groups = append(groups, sets[group])
		}
		sets[group].AddFlag(flag)
	})
	return groups
}

// Usage lists flags under the headings of their groups, in lines of that width.
func Usage(flags *pflag.FlagSet, width int) string {
	var text strings.Builder
	for _, group := range Grouped(flags) {
		fmt.Fprintf(&text, "\n%s flags:\n%s", group.Name(), group.FlagUsagesWrapped(width))
	}
	return text.String()
}
