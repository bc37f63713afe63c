package notice_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/notice"
)

func TestAPolicyDecidesWhatAWarningIs(t *testing.T) {
	outer := notice.NewLog(notice.Policy{}, notice.Silent{})
	log := notice.NewLog(notice.Policy{Strict: true, Accept: []notice.Code{notice.Repaired}}, outer)
	log.Warn(notice.Repaired.Warningf("%d samples", 3))
	said := outer.Messages()
	if log.Err() != nil || len(said.Warnings) > 0 || !strings.Contains(said.Notes[0], "3 samples") {
		t.Errorf("an accepted warning gives %+v and %v", said, log.Err())
	}
	fork := log.Fork(outer)
	fork.Warn(notice.Tilt.Warningf("it leans"))
	if err := fork.Err(); err == nil || !strings.HasSuffix(err.Error(), "--accept repaired,tilt") {
		t.Errorf("got %v", err)
	}
	if log.Err() != nil || outer.Err() != nil || !slices.Equal(outer.Messages().Codes, []notice.Code{"tilt"}) {
		t.Errorf("the warning did not go from the fork to the next observer alone: %+v", outer.Messages())
	}
}

// Scripts hold these names, so none may go.
func TestCodesAreStable(t *testing.T) {
	const released = `incomplete-input unmapped-pixels files-left-out frame-order frame-gap no-image-keys unused-data
		field-axes not-applied no-flats angle-unit angle-list angle-span direction missing-angles axes geometry center-row
		doubtful-center scanner-center offset-axis tilt signal air-level truncated dark-borders saturated-flat
		unlike-fields dim-views repaired blank-lines many-zingers phase-length opaque clipped unused-setting
		inexact-kernel device-lost no-gpu-compared unscaled report unfinished foreign-views repeated-views
		opposite-views saturated`
	codes := notice.Codes()
	for name := range strings.FieldsSeq(released) {
		if !slices.Contains(codes, name) {
			t.Errorf("the code %s is gone", name)
		}
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(codes))); len(distinct) != len(codes) {
		t.Errorf("a code has two meanings: %q", codes)
	}
}
