package notice_test

import (
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/notice"
)

func TestOnlySomeCodesStopARun(t *testing.T) {
	for name, c := range map[string]struct {
		policy notice.Policy
		looks  bool
		ending string // of the error, if there is one
	}{
		"by default":     {ending: "lies flat; to go on all the same, give --accept axes"},
		"accepted":       {policy: notice.Policy{Accept: []notice.Code{notice.Axes}}},
		"another code":   {policy: notice.Policy{Accept: []notice.Code{notice.Tilt}}, ending: "--accept tilt,axes"},
		"strict":         {policy: notice.Policy{Strict: true}, ending: "--accept repaired,axes"},
		"looking":        {looks: true},
		"strict looking": {policy: notice.Policy{Strict: true}, looks: true, ending: "--accept repaired,axes"},
	} {
		log := notice.NewLog(c.policy, notice.Silent{})
		if c.looks {
			log.OnlyLook()
		}
		log = log.Fork(notice.Silent{})
		log.Warn(notice.Repaired.Warningf("3 samples"))
		log.Warn(notice.Axes.Warningf("it lies flat"))
		if err := log.Err(); (err == nil) != (c.ending == "") || err != nil && !strings.HasSuffix(err.Error(), c.ending) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
