package batch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tomogl/tomogl"
	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/stream"
)

// Reconstruct makes one scan's outputs, and the folders for those that a pattern named. On may be nil.
func (s Scan) Reconstruct(ctx context.Context, settings setting.Values, on *tomogl.Device, observer notice.Observer) (
	*tomogl.Summary, error,
) {
	for key, name := range s.names() {
		if name == key.In(settings) {
			continue
		}
		dir := filepath.Dir(filepath.Clean(name))
		if dir == filepath.Clean(s.Output) { // the output's own folder appears when it is complete
			continue
		}
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return nil, fmt.Errorf("output %s: %w", name, err)
		}
	}
	return tomogl.Reconstruct(ctx, s.Input, tomogl.Options{
		Settings: config.Settings(s.settings(settings)), Device: on, Observer: AtTheDoor(observer),
	})
}

// AtTheDoor returns the library's form of an observer.
func AtTheDoor(to notice.Observer) tomogl.Observer {
	warn := func(w tomogl.Warning) { to.Warn(notice.Warning{Code: notice.Code(w.Code), Text: w.Text}) }
	return tomogl.Observer{Note: to.Note, Warn: warn, Progress: to.Progress}
}

// Result is what became of several scans.
type Result struct {
	// Scans has a [*tomogl.Summary] or a [Failure] for each input, in their order.
	Scans   []fmt.Stringer `json:"scans"`
	Failed  []string       `json:"failed"`
	Error   string         `json:"error,omitempty"`
	Seconds float64        `json:"seconds"`
}

func (r Result) String() string {
	var text strings.Builder
	for _, scan := range r.Scans {
		fmt.Fprintln(&text, scan)
	}
	fmt.Fprintf(&text, "%d of %d scans done, in %.3g s\n", len(r.Scans)-len(r.Failed), len(r.Scans), r.Seconds)
	return text.String()
}

// Failure is a scan that was not reconstructed.
type Failure struct {
	Input  string `json:"input"`
	Output string `json:"output"`
	Error  string `json:"error"`
	notice.Messages
}

func (f Failure) String() string { return "FAILED " + f.Input + ": " + f.Error }

// Observer is also told which scan its messages are about.
type Observer interface {
	notice.Observer
	// Begin precedes the messages of a scan, and Fail follows those of one that fails.
	Begin(heading string)
	Fail(err error)
}

// Run reconstructs the scans in turn, on one device. It fails only if that does not open, or if their integers can have no common range.
func Run(ctx context.Context, scans []Scan, settings setting.Values, observer Observer) (Result, error) {
	start := time.Now()
	opening := device.Start(device.RequestOf(settings))
	defer opening.Close()
	on, err := opening.Wait(notice.Silent{})
	if err == nil && stream.NeedsRange(settings) {
		settings, err = withOneRange(ctx, scans, settings, on, observer)
	}
	if err != nil {
		return Result{}, err
	}
	result := Result{Failed: []string{}}
	// A batch that was interrupted is continued, so the scans that it finished are passed over.
	continued := !setting.Overwrite.In(settings) && slices.ContainsFunc(scans, func(s Scan) bool { return !output.Finished(s.Output) })
	for i, scan := range scans {
		log := notice.NewLog(notice.Policy{}, observer)
		var summary *tomogl.Summary
		err := ctx.Err()
		if err == nil {
			observer.Begin(fmt.Sprintf("scan %d of %d: %s", i+1, len(scans), scan.Input))
			own := settings
			if continued && output.Finished(scan.Output) {
				own = setting.Resume.Set(own, true, setting.Given)
			}
			summary, err = scan.Reconstruct(ctx, own, (*tomogl.Device)(opening), log)
		}
		switch {
		case err == nil:
			result.Scans = append(result.Scans, summary)
			continue
		case errors.Is(err, context.Canceled):
			err = errors.New("interrupted")
		default:
			observer.Fail(err)
		}
		result.Scans = append(result.Scans, Failure{scan.Input, scan.Output, err.Error(), log.Messages()})
		result.Failed = append(result.Failed, scan.Input)
	}
	result.Seconds = time.Since(start).Seconds()
	if len(result.Failed) > 0 {
		result.Error = fmt.Sprintf("%d of %d scans failed: %s",
			len(result.Failed), len(scans), strings.Join(result.Failed, ", "))
	}
	return result, nil
}
