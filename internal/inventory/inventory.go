// Package inventory gathers what a command's settings read and write, for the one check of [output.Files].
package inventory

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/stream"
)

// Read returns the files of a command that writes nothing yet: its config file, those that its settings name,
// and its inputs. Those are names as the user gives them, or, once a scan is open, all its files.
func Read(s setting.Values, inputs ...string) output.Files {
	f := output.Files{Config: s.ConfigFile()}
	add := func(name string) {
		if i := strings.LastIndex(name, ":"); i > 1 { // FILE:/dataset or FILE:COLUMN; after one letter it would be a drive
			f.Reads = append(f.Reads, name[:i])
		}
		f.Reads = append(f.Reads, name, name+".json") // where tomogl keeps the metadata of some formats
	}
	for _, parts := range inputs {
		for name := range strings.SplitSeq(parts, input.Apart) {
			add(name)
		}
	}
	for _, row := range setting.Table() {
		if row.IsPath && row.Given(s) && !row.Among(setting.OutputGroup, setting.Scratch.Name) {
			add(row.Text(s))
		}
	}
	return f
}

// OfRun is [Read] with all that a reconstruction writes: the output if one is named, and the files of
// [setting.SideFiles]. The list is whole even beside an error.
func OfRun(s setting.Values, inputs ...string) (f output.Files, err error) {
	f = Read(s, inputs...)
	finished := false
	if setting.Output.In(s) != "" {
		var spec output.Spec
		spec, err = stream.Target(s)
		if stream.HasTime(spec.Path) { // each step's files are checked once they have names
			return f, errors.Join(err, output.CheckName(spec.Path))
		}
		f.Volumes, finished = []output.Spec{spec}, output.Finished(spec.Path)
	}
	for _, key := range setting.SideFiles() {
		if file := Beside(key, s); stream.HasTime(file.Path) {
			err = errors.Join(err, fmt.Errorf("--%s has %s, so --output needs it too", key.Name, stream.TimeField))
		} else if file.Path != "" {
			file.Keep = file.Keep && finished // or it is not this output's
			f.Small = append(f.Small, file)
		}
	}
	return f, errors.Join(err, ending(setting.Preview, s, ".png"), ending(setting.Report, s, ".html", ".htm"))
}

// CheckRun makes the check of [OfRun]'s files.
func CheckRun(s setting.Values, inputs ...string) error {
	f, err := OfRun(s, inputs...)
	if err != nil {
		return err
	}
	return f.Check()
}

// Beside returns one of [setting.SideFiles]. Its Path is empty if it is not wanted.
func Beside(key setting.Key[string], s setting.Values) output.File {
	if key.Source(s) == setting.Unused {
		return output.File{}
	}
	return output.File{
		Path: key.In(s), Overwrite: setting.Overwrite.In(s), Keep: setting.Resume.In(s) || setting.Shard.In(s).Finish,
	}
}

func ending(key setting.Key[string], s setting.Values, endings ...string) error {
	path := key.In(s)
	for _, ending := range endings {
		if path == "" || strings.EqualFold(filepath.Ext(path), ending) {
			return nil
		}
	}
	return fmt.Errorf("--%s %s: the name must end in %s", key.Name, path, endings[0])
}
