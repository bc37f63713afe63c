package release

import (
	"encoding/json"
	"strings"
	"testing"
)

// Repeating the command of a run that a release began either continues it to today's samples, or
// names the arithmetic that has changed since and keeps its slices.
func TestInterruptedRunsAreContinuedOrKept(t *testing.T) {
	if recording() {
		t.Skip("it is about later versions")
	}
	for _, line := range interruptedRuns {
		for _, release := range storedReleases(t, line) {
			dir := t.TempDir()
			copyStored(t, dir, release)
			args := append(strings.Fields(line), "--backend=cpu", "--json")
			var got, fresh struct {
				SHA256  string
				Resumed int
			}
			o := run(t, command(dir, nil, args...))
			if o.status != 0 || line == correctedRun && release == beforeCorrection || line == iterativeRun && release == beforeWeights {
				if o.status != 2 || !strings.Contains(o.stderr, "other arithmetic for") {
					t.Errorf("%s, %s: status %d\n%s", release, line, o.status, o.stderr)
				}
				check(t, json.Unmarshal([]byte(run(t, command(dir, nil, append(args, "--overwrite")...)).stdout), &got))
				if got.Resumed != 0 || got.SHA256 == "" {
					t.Errorf("%s, %s --overwrite gives %+v", release, line, got)
				}
				continue
			}
			check(t, json.Unmarshal([]byte(o.stdout), &got))
			check(t, json.Unmarshal([]byte(run(t, command(dir, nil, append(args, "--output=fresh.npy")...)).stdout), &fresh))
			if got.Resumed == 0 || got.SHA256 != fresh.SHA256 {
				t.Errorf("%s, %s gives %+v, and a fresh run %+v", release, line, got, fresh)
			}
		}
	}
}
