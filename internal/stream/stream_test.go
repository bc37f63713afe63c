package stream_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/stream"
	"github.com/tomogl/tomogl/internal/testkit/beamline"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

const views, rows, columns = 16, 300, 64

// streamer streams a scan whose samples are the squares of their rows' numbers.
func streamer(t *testing.T, line string) *stream.Streamer {
	t.Helper()
	samples := make([]float32, views*rows*columns)
	for i := range samples {
		samples[i] = square(i / columns % rows)
	}
	scan := input.Arrays{Projections: array.Of(samples, [3]int{views, rows, columns})}
	return stream.New(beamline.Recipe(t, scan, "signal=attenuation center=middle "+line), notice.Silent{})
}

func square(row int) float32 { return float32(row * row) }

// lookBelow is a method whose slices have the value of the row some distance below them, in each of its samples.
type lookBelow struct {
	distance, samples int
	perSlice          int64 // bytes that it claims to hold

	mutex   sync.Mutex
	tallest int
}

func (m *lookBelow) Traits() stream.Traits {
	traits := stream.Traits{Images: []int{m.samples}, Unit: 8, Calls: 2}
	if m.distance > 0 {
		traits.Footprints = rowsOf(func(first, count int) geometry.Span {
			return geometry.Span{From: first, To: min(rows, first+count+m.distance)}
		})
	}
	return traits
}

// rowsOf is the footprints that have some rows in all views.
type rowsOf func(first, count int) geometry.Span

func (f rowsOf) Footprint(first, count int) (_, _ geometry.Span) {
	return geometry.Span{To: views}, f(first, count)
}

func (rowsOf) Counted(first, count int) (_, _ geometry.Span) {
	return geometry.Span{To: views}, geometry.Span{From: first, To: first + count}
}

func (rowsOf) Fetches() bool { return false }

func (m *lookBelow) Memory(slices int) int64 { return int64(slices) * m.perSlice }

func (m *lookBelow) Compute(_ context.Context, dst []float32, scan recon.Scan) (recon.Stats, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.tallest = max(m.tallest, len(dst)/m.samples)
	line := make([]float32, columns)
	for i := range dst {
		scan.Samples.Row(line, 0, min(rows-1, scan.FirstSlice+i/m.samples+m.distance)-scan.FirstRow)
		dst[i] = line[0]
	}
	return recon.Stats{}, nil
}

func TestEverySliceReachesItsPlaceInAnyBudget(t *testing.T) {
	streamers := map[int64]func() *stream.Streamer{}
	for _, mebibytes := range []int64{4, 7, 1000} {
		streamers[mebibytes<<20] = func() *stream.Streamer { return streamer(t, fmt.Sprintf("memory=%dMiB", mebibytes)) }
	}
	rapid.Check(t, func(t *rapid.T) {
		budget := rapid.SampledFrom([]int64{4 << 20, 7 << 20, 1000 << 20}).Draw(t, "budget")
		distance := rapid.IntRange(0, 3).Draw(t, "distance")
		first := &lookBelow{distance: distance, samples: 2, perSlice: 256 << 10}
		second := &lookBelow{distance: 3 * distance, samples: 3}
		pass := stream.Pass{Method: stream.Together{first, second}}
		step, gaps := rapid.SampledFrom([]int{1, 3, 40}).Draw(t, "step"), rapid.IntRange(2, 60).Draw(t, "gaps")
		for position := range rows / step {
			if position%gaps != 1 { // as if an earlier run had written it
				pass.Positions, pass.Slices = append(pass.Positions, position), append(pass.Slices, position*step)
			}
		}
		var stored []int
		pass.Sinks = []stream.Sink{stream.SinkFunc(func(_ context.Context, made stream.Made) error {
			var want []float32
			for _, m := range []*lookBelow{first, second} {
				for i := range made.Slices * m.samples {
					want = append(want, square(min(rows-1, (made.First+i/m.samples)*step+m.distance)))
				}
			}
			for i := range made.Slices {
				stored = append(stored, made.First+i)
			}
			if !slices.Equal(made.Samples, want) {
				return fmt.Errorf("position %d on has %v, want %v", made.First, made.Samples, want)
			}
			return nil
		})}
		s := streamers[budget]()
		_, err := s.Run(t.Context(), pass)
		if err = errors.Join(s.Afford(pass), err); err != nil {
			t.Fatal(err)
		}
		slices.Sort(stored)
		if !slices.Equal(stored, pass.Positions) || first.Memory(first.tallest) > budget {
			t.Fatalf("stored %v, in slabs of up to %d", stored, first.tallest)
		}
	})
}

func TestSlabsAreTallEnoughToReadEachRowAtMostTwice(t *testing.T) {
	read := 0
	pass := stream.Pass{Method: allRows{&lookBelow{samples: 1 << 14}}, Slices: subset.Count(0, rows)} // three of the usual slabs
	pass.Watch = func(_ context.Context, slab stream.Seen) error {
		read += len(slab.Rows)
		return nil
	}
	if _, err := streamer(t, "memory=1GiB").Run(t.Context(), pass); err != nil || read != 2*rows {
		t.Errorf("%d rows were read for %d: %v", read, rows, err)
	}
}

// allRows is a method that needs every row for any slice.
type allRows struct{ stream.Method }

func (m allRows) Traits() stream.Traits {
	traits := m.Method.Traits()
	traits.Footprints = rowsOf(func(int, int) geometry.Span { return geometry.Span{To: rows} })
	return traits
}

func TestARefusalNamesABudgetThatWouldDo(t *testing.T) {
	pass := stream.Pass{Slices: []int{5, 6}, Method: &lookBelow{samples: 1, perSlice: 9 << 20}, Memory: 20 << 20}
	err := streamer(t, "memory=4MiB").Afford(pass)
	enough := regexp.MustCompile(`--memory (3\dMiB) would do`).FindStringSubmatch(fmt.Sprint(err))
	if enough == nil {
		t.Fatalf("got %v, for 29 MiB and a little more", err)
	}
	if err := streamer(t, "memory="+enough[1]).Afford(pass); err != nil {
		t.Error(err)
	}
}

func TestAWatcherSeesEverySlabAndCanEndThePass(t *testing.T) {
	enough := errors.New("enough")
	var seen []int
	pass := stream.Pass{Method: &lookBelow{samples: 1, perSlice: 1 << 20}, Slices: []int{3, 4, 9, 10, 11, 200, 201, 250}}
	pass.Watch = func(_ context.Context, slab stream.Seen) error {
		seen = append(seen, slab.Rows...)
		if slices.Contains(slab.Slices, 250) {
			return enough
		}
		return nil
	}
	_, err := streamer(t, "memory=4MiB").Run(t.Context(), pass)
	if !errors.Is(err, enough) || !slices.Equal(seen, pass.Slices) {
		t.Errorf("saw the rows %v: %v", seen, err)
	}
}
