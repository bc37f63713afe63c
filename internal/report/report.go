// Package report gathers what a run's preview and report show, and writes them. The report is
// one HTML page that has no script and loads nothing: pictures are data URIs, and charts are inline SVG.
package report

import (
	_ "embed" // the page's template
	"encoding/base64"
	"encoding/json"
	"errors"
	"html/template"
	"io"
	"strings"
	"time"

	"github.com/tomogl/tomogl/internal/format/jsonobject"
	"github.com/tomogl/tomogl/internal/report/preview"
)

//go:embed page.html
var pageTemplate string

// Row is a line of a table.
type Row struct{ Name, Value string }

// Page is what a report shows. Every string in it is plain text.
type Page struct {
	Input, Version string
	Made           time.Time
	// Unit is that of the volume's values.
	Unit string

	Result, Counts, Timings []Row
	Notes, Warnings         []string
	// Decisions is shown as the keys and values of its JSON object.
	Decisions any
	Command   string

	Slices      preview.Picture
	Frames, Fit []Frame
	Sinogram    *Sinogram
	Voxels      *Voxels
	Axis        Axis
	// Residuals are those of an iterative method.
	Residuals []float64
}

// Write writes the page.
func (p Page) Write(w io.Writer) error {
	// Parsed here, so that commands without a report do not pay for it at start-up.
	page, unparsed := template.New("page").Parse(pageTemplate)
	decisions, unlisted := members(p.Decisions)
	slices, undrawn := dataURI(p.Slices)
	sinogram, err := p.Sinogram.chart()
	charts := func(frames []Frame) (all []*chart) {
		for _, frame := range frames {
			c, failure := frame.chart()
			all, err = append(all, c), errors.Join(err, failure)
		}
		return all
	}
	frames, fit := charts(p.Frames), charts(p.Fit)
	if err = errors.Join(unparsed, unlisted, undrawn, err); err != nil {
		return err
	}
	return page.Execute(w, map[string]any{
		"Page": p, "Decisions": decisions, "Slices": slices, "Frames": frames, "Fit": fit,
		"Data": []*chart{sinogram, p.Voxels.chart(p.Unit)}, "Residuals": residualChart(p.Residuals), "Axis": p.Axis.charts(),
	})
}

func dataURI(picture preview.Picture) (template.URL, error) {
	var uri strings.Builder
	uri.WriteString("data:image/png;base64,")
	encoder := base64.NewEncoder(base64.StdEncoding, &uri)
	err := errors.Join(picture.Encode(encoder), encoder.Close())
	return template.URL(uri.String()), err //nolint:gosec // it holds only base64
}

// members returns the members of a value's JSON object in their order, without the empty ones.
func members(value any) (rows []Row, err error) {
	object, err := jsonobject.Of(value)
	for _, member := range object {
		text, _ := member.Value.(json.RawMessage) // Of gives no other
		var words string
		if json.Unmarshal(text, &words) != nil {
			words = strings.NewReplacer(",", ", ", `":`, " ", `"`, "", "{", "", "}", "").Replace(string(text))
		}
		if words != "" {
			rows = append(rows, Row{member.Key, words})
		}
	}
	return rows, err
}
