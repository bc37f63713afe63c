package batch

import (
	"context"
	"errors"
	"fmt"

	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/stream"
)

// withOneRange returns the settings with the range that holds the volumes of all scans, so that equal values are equal
// integers in each. It reconstructs them for that, but for those whose outputs an earlier run of the batch has begun.
func withOneRange(ctx context.Context, scans []Scan, s setting.Values, on *device.Opened, observer Observer) (setting.Values, error) {
	if setting.Shard.In(s) != (setting.Part{}) {
		return s, errors.New("shards of several scans cannot find one range for all their integers: add --range LOW:HIGH")
	}
	var open []Scan
	var kept setting.Interval
	for _, scan := range scans {
		if limits, ok := output.StoredRange(scan.Output); !ok || setting.Overwrite.In(s) {
			open = append(open, scan)
		} else if kept == (setting.Interval{}) {
			kept = limits
		}
	}
	if len(open) > 0 {
		observer.Note("range: each scan is first reconstructed to find one range for all, which --range spares")
	}
	all, unit, first := output.NoExtremes(), "", ""
	for i, scan := range open {
		progress := progressOnly{to: observer, of: fmt.Sprintf(" (%d of %d)", i+1, len(open))}
		found, ownUnit, err := scan.extremes(ctx, s, on, progress)
		switch {
		case err != nil:
			continue // it fails in its turn
		case first == "":
			unit, first = ownUnit, scan.Input
		case ownUnit != unit:
			return s, fmt.Errorf("the values of %s are in %s and those of %s in %s, so no range suits both: "+
				"give --pixel-size or --range, or reconstruct them apart", first, unit, scan.Input, ownUnit)
		}
		if kept != (setting.Interval{}) && (float64(found[0]) < kept[0] || float64(found[1]) > kept[1]) {
			return s, fmt.Errorf("the batch's earlier outputs have the range %v, but %s reaches from %.3g to %.3g: "+
				"add --overwrite to make all again with one range, or --range=%[1]v to clip it", kept, scan.Input, found[0], found[1])
		}
		all = all.Join(found)
	}
	switch {
	case kept != setting.Interval{}:
		observer.Note(fmt.Sprintf("range: %v (that of the batch's earlier outputs)", kept))
	case first != "":
		kept = all.Range(s.SampleType(), unit)
		observer.Note(fmt.Sprintf("range: %v (holds the volumes of all scans)", kept))
	default:
		return s, nil
	}
	return setting.Range.Set(s, kept, setting.Guessed), nil
}

// extremes returns those of a scan's volume, and their unit.
func (s Scan) extremes(ctx context.Context, settings setting.Values, on *device.Opened, observer notice.Observer) (
	found output.Extremes, unit string, err error,
) {
	log := notice.NewLog(settings.Policy(), observer)
	r, err := decide.Open(ctx, s.Input, s.settings(settings), log)
	if err != nil {
		return found, "", err
	}
	defer r.Scan.Close()
	if err = log.Err(); err == nil {
		found, err = stream.New(r, log).Extremes(ctx, on)
	}
	return found, r.Unit, err
}

// progressOnly drops the notes and warnings, which the scan's own run gives.
type progressOnly struct {
	notice.Silent
	to notice.Observer
	of string
}

func (p progressOnly) Progress(task string, done, total int) { p.to.Progress(task+p.of, done, total) }
