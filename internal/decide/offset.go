package decide

import (
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
)

// withStatedOffset returns the given settings, with --offset-axis if the input asks for it and the user has not spoken.
func withStatedOffset(q inquiry, s Selection) setting.Values {
	field := q.scan.OffsetAxisSource
	if field == "" || setting.OffsetAxis.Given(q.given) || s.Angles == nil {
		return q.given
	}
	if _, full := s.widestGap(); !full {
		q.Warnf(notice.Uncorrected, "%s says that the axis is near the detector's edge, but the views do not make "+
			"the full turn that would double the field of view", field)
		return q.given
	}
	q.Notef("offset axis: as %s says; --offset-axis=false turns it off", field)
	settle(q, setting.OffsetAxis, true, setting.Stated)
	return setting.OffsetAxis.Set(q.given, true, setting.Stated)
}
