//go:build cgo && !darwin

package glctx

import (
	"time"

	"github.com/go-gl/gl/v4.3-core/gl"
)

// Stopwatch times stages on the device's own clock. The zero value is ready for use.
type Stopwatch struct {
	queries []uint32
	stages  []string // the stage that ends at each query
}

// Lap ends a stage when the device reaches this point. The time before a lap
// without a name is not counted.
func (s *Stopwatch) Lap(stage string) {
	var query uint32
	gl.GenQueries(1, &query)
	gl.QueryCounter(query, gl.TIMESTAMP)
	s.queries, s.stages = append(s.queries, query), append(s.stages, stage)
}

// Read waits for the last lap, returns each stage's total and resets the stopwatch.
func (s *Stopwatch) Read() map[string]time.Duration {
	totals := map[string]time.Duration{}
	var previous, now uint64
	for i, query := range s.queries {
		gl.GetQueryObjectui64v(query, gl.QUERY_RESULT, &now)
		gl.DeleteQueries(1, &query)
		if s.stages[i] != "" && now >= previous {
			totals[s.stages[i]] += time.Duration(now - previous)
		}
		previous = now
	}
	*s = Stopwatch{}
	return totals
}
