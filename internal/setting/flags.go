package setting

import (
	"os"

	"github.com/spf13/pflag"
)

// FileFlag is the flag that names a config file.
const FileFlag = "config"

// mark is the annotation that tells a setting's flag from a command's own flag of the same name.
const mark = "tomogl-setting"

// Mark notes in a flag that it gives the setting.
func (r *Row) Mark(flag *pflag.Flag) { flag.Annotations = map[string][]string{mark: nil} }

// RowOf returns the setting that a flag gives, or nil. The flag may be nil.
func RowOf(flag *pflag.Flag) *Row {
	if flag == nil {
		return nil
	}
	if _, marked := flag.Annotations[mark]; !marked {
		return nil
	}
	row, _ := Find(flag.Name) // Mark gave it a row's name
	return row
}

// Grouped splits flags into sets that are named for their groups.
func Grouped(flags *pflag.FlagSet) []*pflag.FlagSet {
	var groups []*pflag.FlagSet
	sets := map[string]*pflag.FlagSet{}
	flags.VisitAll(func(flag *pflag.Flag) {
		group := "General"
		if row := RowOf(flag); row != nil && row.Group != MessageGroup {
			group = row.Group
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

// Variables returns the names of the environment's variables that are set and give settings.
func Variables() []string {
	var names []string
	for _, row := range append([]*Row{{Name: FileFlag}}, table...) {
		if os.Getenv(Variable(row.Name)) != "" {
			names = append(names, Variable(row.Name))
		}
	}
	return names
}
