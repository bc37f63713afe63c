package view

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"

	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
)

// first are the settings that matter most. Each is followed by those that belong to it.
var first = []*setting.Row{
	setting.Center.Row, setting.Tilt.Row, setting.Filter.Row, setting.Method.Row,
	setting.Rings.Row, setting.Zingers.Row, setting.Phase.Row, setting.Hardening.Row, setting.Metal.Row,
}

// steps has how far an arrow key moves a number, where that is not 1.
var steps = map[*setting.Row]float64{
	setting.Center.Row: 0.5, setting.Tilt.Row: 0.05, setting.Cutoff.Row: 0.05, setting.Zingers.Row: 0.01, setting.DeltaBeta.Row: 10,
	setting.Hardening.Row: 0.02, setting.RingSize.Row: 2, setting.RingLargeSize.Row: 2, setting.RingSNR.Row: 0.5,
	setting.RingSigma.Row: 0.25, setting.Strength.Row: 0.1, setting.Iterations.Row: 10, setting.PixelSize.Row: 0.01,
	setting.Slant.Row: 0.1, setting.Tip.Row: 0.1, setting.LaminoAngle.Row: 0.1, setting.Pitch.Row: 0.01, setting.StageOffset.Row: 0.1,
}

// menders has the setting that mends a warning, where that is not the first that its text names.
var menders = map[notice.Code]*setting.Row{
	notice.Center: setting.Center.Row, notice.NoCenter: setting.Center.Row, notice.ScannerCenter: setting.Center.Row, notice.Tilt: setting.Tilt.Row,
	notice.MissingAngles: setting.Angles.Row, notice.Motion: setting.Shifts.Row, notice.ManyZingers: setting.Zingers.Row,
	notice.PhaseLength: setting.DeltaBeta.Row, notice.Opaque: setting.Phase.Row,
}

// onPage reports whether the page may change a setting. It may not change what the machine is asked for, or what is written.
func onPage(row *setting.Row) bool {
	return row.Decisive() || row.Among(setting.InputGroup, setting.Type.Name, setting.Range.Name, setting.Accept.Name)
}

// wordsOf returns the values to offer for a setting. None of them names a file.
func wordsOf(row *setting.Row) []string {
	switch row {
	case setting.Flats.Row, setting.Darks.Row, setting.Keys.Row, setting.Vectors.Row:
		return []string{setting.None}
	case setting.Angles.Row:
		return []string{"0:180", "0:360", "0:-360"}
	}
	return slices.Concat(row.Choices, row.Hints)
}

// field is a setting as the page shows it.
type field struct {
	Name    string   `json:"name"`
	Group   string   `json:"group"` // empty for the first
	Of      string   `json:"of"`
	Help    string   `json:"help"`
	Kind    string   `json:"kind"` // switch, choice or text
	Words   []string `json:"words"`
	Preset  string   `json:"preset"`
	Example string   `json:"example"`
	Step    float64  `json:"step"`
	Start   string   `json:"start"` // as the command line gave it
}

func fields(given setting.Values) (all []field) {
	rank := func(row *setting.Row) int {
		return (slices.Index(first, cmp.Or(row.Of, row)) + len(first) + 1) % (len(first) + 1)
	}
	rows := slices.DeleteFunc(setting.Table(), func(row *setting.Row) bool { return !onPage(row) })
	slices.SortStableFunc(rows, func(a, b *setting.Row) int { return rank(a) - rank(b) })
	for _, row := range rows {
		f := field{
			Name: row.Name, Help: row.Help, Kind: "text", Words: append([]string{}, wordsOf(row)...), Preset: row.Preset,
			Example: row.Example, Step: cmp.Or(steps[row], 1), Start: row.Flag(given),
		}
		switch {
		case row.Value == "":
			f.Kind, f.Start = "switch", map[bool]string{false: "true"}[row.AtPreset(given)]
		case row.Choices != nil:
			f.Kind = "choice"
		}
		if rank(row) == len(first) {
			f.Group = row.Group
		}
		if row.Of != nil {
			f.Of = row.Of.Name
		}
		all = append(all, f)
	}
	return all
}

// changed returns the command line's settings with the page's changes.
func changed(given setting.Values, input string, changes changes) (setting.Values, error) {
	settings := given
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		row, err := setting.Find(name)
		switch text := changes[name]; {
		case err != nil || !onPage(row):
			return given, forbidden(name, "the page cannot change --%s", name)
		case text == "":
			settings = settings.Only(func(other *setting.Row) bool { return other != row })
		default:
			if err := checkReads(row, text, input, given); err != nil {
				return given, err
			}
			if settings, err = settings.With(name, text); err != nil {
				return given, refusalOf(name, http.StatusUnprocessableEntity, fmt.Sprintf("--%s %q: %v", name, text, err))
			}
		}
	}
	return settings, nil
}

// choice is what a setting that was left open came to.
type choice struct {
	Value string `json:"value"`
	How   string `json:"how"`
}

func choices(given, decided setting.Values) map[string]choice {
	hows := map[setting.Source]string{setting.Stated: "from the file", setting.Assumed: "assumed", setting.Guessed: "from the frames"}
	// These are worded as people type them.
	typed := map[*setting.Row]string{
		setting.ROI.Row: fmt.Sprint(setting.Patch(setting.ROI.In(decided))), setting.Energy.Row: fmt.Sprintf("%.6gkeV", setting.Energy.In(decided)),
	}
	for _, key := range []setting.Key[setting.Length]{setting.SourceAxis, setting.SourceDetector, setting.Distance} {
		typed[key.Row] = map[bool]string{true: units.FormatLength(float64(key.In(decided))), false: setting.None}[key.In(decided) > 0]
	}
	typed[setting.PixelSize.Row] = setting.PixelSize.In(decided).Typed()
	all := map[string]choice{}
	for _, row := range setting.Table() {
		source, text := row.Source(decided), row.Text(decided)
		open := !row.Given(given) || slices.Contains([]string{setting.Auto, setting.Middle}, row.Flag(given))
		if onPage(row) && row != setting.Slices.Row && row != setting.Steps.Row && open && source != setting.Unused && (text != row.Text(given) || source == setting.Guessed) {
			all[row.Name] = choice{cmp.Or(typed[row], text), hows[source]}
		}
	}
	return all
}

var flag = regexp.MustCompile(`--([a-z][a-z-]*)`)

// namedIn returns the page's settings that a message names. That only says where to show it.
func namedIn(text string) []string {
	names := []string{}
	for _, match := range flag.FindAllStringSubmatch(text, -1) {
		if row, err := setting.Find(match[1]); err == nil && onPage(row) {
			names = append(names, row.Name)
		}
	}
	return names
}

// remark is a warning, a question or the reason for a refusal, and the setting that it stands beside.
type remark struct {
	Text    string `json:"text"`
	Setting string `json:"setting"`
	// Stops is the code of a warning that would stop a run.
	Stops notice.Code `json:"stops"`
}

func remarkOf(w notice.Warning) remark {
	r := remark{Text: w.Text, Setting: w.Setting}
	if w.Code.Stops() {
		r.Stops = w.Code
	}
	if row := menders[w.Code]; row != nil {
		r.Setting = row.Name
	}
	r.Setting = cmp.Or(append([]string{r.Setting}, namedIn(w.Text)...)...)
	return r
}
