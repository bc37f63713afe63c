// Package batch reconstructs several scans with the same settings. It names their
// outputs, and refuses a list of scans that is really the frames of one.
package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/inventory"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/output/staging"
	"github.com/tomogl/tomogl/internal/setting"
)

// Scan is an input and the names of what is made from it.
type Scan struct {
	Input, Output, Preview, Report, Shifts, Vectors string
}

var field = regexp.MustCompile(`\{(name|parent|index|entry)\}`)

// IsPattern reports whether a name has fields that an input fills.
func IsPattern(name string) bool { return field.MatchString(name) }

const quoteIt = "put a pattern in quotes, so that the shell leaves it whole"

// Plan names the outputs of the inputs. It refuses, before anything is written,
// names that collide with each other or with an input.
func Plan(ctx context.Context, inputs []string, s setting.Values) ([]Scan, error) {
	target := setting.Output.In(s)
	inputs, err := withEntries(inputs, s)
	if err != nil {
		return nil, err
	}
	if len(inputs) > 1 {
		if err := checkFrames(ctx, inputs, s); err != nil {
			return nil, err
		}
		if isFolder(target) && !IsPattern(target) {
			target += map[bool]string{false: "{name}", true: "{name}_{entry}"}[source(inputs[0]) == source(inputs[1]) && inputs[0] != inputs[1]] + target[len(target)-1:]
		}
		if !IsPattern(target) {
			return nil, fmt.Errorf("%d inputs need an output each: give -o a folder such as out/, or a pattern such as 'out/{name}.tif'; "+
				"if they are the frames of one scan, %s", len(inputs), quoteIt)
		}
	}
	scans := make([]Scan, len(inputs))
	for i, name := range inputs {
		fill := fields(source(name), entryOf(name), i, len(inputs))
		scans[i] = Scan{
			Input: name, Output: fill.Replace(target),
			Preview: fill.Replace(setting.Preview.In(s)), Report: fill.Replace(setting.Report.In(s)),
			Shifts: fill.Replace(setting.SaveShifts.In(s)), Vectors: fill.Replace(setting.SaveVectors.In(s)),
		}
	}
	if len(inputs) == 1 {
		return scans, nil
	}
	return scans, checkOverlap(ctx, scans, s)
}

// withEntries returns the inputs, with the scans of each file in its place where a pattern or {entry} asks for those.
func withEntries(inputs []string, s setting.Values) (all []string, _ error) {
	for _, name := range inputs {
		var entries []string
		if !setting.Join.In(s) && (entryOf(name) != "" || strings.Contains(setting.Output.In(s), "{entry}")) {
			var err error
			if entries, err = input.Entries(name, s.Reading()); err != nil {
				return nil, err
			}
		}
		if all = append(all, entries...); entries == nil {
			all = append(all, name)
		}
	}
	return all, nil
}

// entryOf returns the path inside its file that an input names, with _ for /, or nothing.
func entryOf(name string) string {
	if i := strings.LastIndex(name, ":"); i > 1 && !staging.Exists(name) && staging.Exists(strings.TrimRight(name[:i], ":")) {
		return strings.ReplaceAll(strings.Trim(name[i+1:], "/"), "/", "_")
	}
	return ""
}

// settings returns the batch's settings, with the scan's names.
func (s Scan) settings(settings setting.Values) setting.Values {
	for key, name := range s.names() {
		if name != key.In(settings) {
			settings = key.Set(settings, name, setting.Given)
		}
	}
	return settings
}

func (s Scan) names() map[setting.Key[string]]string {
	return map[setting.Key[string]]string{
		setting.Output: s.Output, setting.Preview: s.Preview, setting.Report: s.Report, setting.SaveShifts: s.Shifts,
		setting.SaveVectors: s.Vectors,
	}
}

// checkOverlap holds the outputs of all scans against each other and all inputs.
// Whatever else is wrong with an output fails only its scan.
func checkOverlap(ctx context.Context, scans []Scan, s setting.Values) error {
	all := inventory.Read(s)
	for _, scan := range scans {
		own, err := inventory.OfRun(scan.settings(s), scan.Input, source(scan.Input))
		if err != nil {
			return err
		}
		all.Reads = append(all.Reads, own.Reads...)
		all.Volumes, all.Small = append(all.Volumes, own.Volumes...), append(all.Small, own.Small...)
	}
	// Only opening a scan tells all its files, such as those behind links.
	if setting.Overwrite.In(s) && len(all.Replaced()) > 0 {
		for _, scan := range scans {
			if opened, err := input.Describe(ctx, scan.Input, s.Reading()); err == nil { // else it fails in its turn
				all.Reads = append(all.Reads, opened.Files...)
				_ = opened.Close() // it was only read
			}
		}
	}
	err := all.Overlap()
	if errors.Is(err, output.ErrCollision) {
		return fmt.Errorf("%w, with {name}, {parent}, {entry} or {index}", err)
	}
	return err
}

// isFolder reports whether an output's name is that of a folder of TIFFs.
func isFolder(name string) bool {
	return name != "" && os.IsPathSeparator(name[len(name)-1]) && !strings.EqualFold(filepath.Ext(filepath.Clean(name)), ".zarr")
}

// source returns the absolute path of the file or folder that an input is named after.
func source(name string) string {
	name, _, _ = strings.Cut(name, input.Apart)
	if !staging.Exists(name) {
		if i := strings.LastIndex(name, ":/"); i > 1 { // after one letter it would be a drive
			name = name[:i]
		} else if strings.ContainsAny(filepath.Base(name), "*?[") {
			name = filepath.Dir(name)
		}
	}
	return absolute(name)
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}

// fields returns what fills a pattern for the input at an index among count.
func fields(source, entry string, index, count int) *strings.Replacer {
	name := filepath.Base(source)
	// In a folder's name, as in sample_0.5um, a dot starts no ending.
	if info, err := os.Stat(source); err != nil || !info.IsDir() || strings.EqualFold(filepath.Ext(name), ".zarr") {
		if stem := strings.TrimSuffix(name, filepath.Ext(name)); strings.Trim(stem, ".") != "" {
			name = stem
		}
	}
	return strings.NewReplacer("{name}", name, "{entry}", cmp.Or(entry, name), "{parent}", filepath.Base(filepath.Dir(source)),
		"{index}", fmt.Sprintf("%0*d", len(strconv.Itoa(count-1)), index))
}

var digits = regexp.MustCompile(`\d+`)

// checkFrames refuses what a shell makes of a pattern of frames without quotes.
func checkFrames(ctx context.Context, inputs []string, s setting.Values) error {
	// Fewer images than this are no scan, so they must be sinograms.
	const fewestFrames = 8
	series := func(path string) string { return digits.ReplaceAllString(filepath.Base(path), "*") }
	folders := map[string][]string{}
	for _, name := range inputs {
		if info, err := os.Stat(name); err != nil || info.IsDir() {
			continue
		}
		dir := filepath.Dir(name)
		for flag, first := range map[string]string{"flats": setting.Flats.In(s), "darks": setting.Darks.In(s)} {
			if first != "" && filepath.Dir(first) == dir && series(first) == series(name) && isImage(ctx, name, s) {
				return fmt.Errorf("--%s takes one name, so %s would count as a scan: %s, as in --%[1]s '%[4]s'", flag, name, quoteIt, filepath.Join(dir, series(name)))
			}
		}
		folders[dir] = append(folders[dir], name)
	}
	for _, name := range inputs {
		dir := filepath.Dir(name)
		images := folders[dir]
		delete(folders, dir)
		if len(images) >= fewestFrames && strings.Count(setting.Axes.In(s), ",") != 1 && isImage(ctx, images[len(images)/2], s) {
			return fmt.Errorf("%d inputs look like the frames of one scan: %s, as in '%s'; if each is a sinogram, add --axes angle,column",
				len(images), quoteIt, filepath.Join(dir, series(images[len(images)/2])))
		}
	}
	return nil
}

func isImage(ctx context.Context, name string, s setting.Values) bool {
	volume, err := input.OpenVolume(ctx, name, s.Reading())
	if err != nil {
		return false
	}
	defer volume.Close()
	return volume.Info().Shape[0] == 1
}
