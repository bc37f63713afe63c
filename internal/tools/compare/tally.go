// Package compare measures how two volumes differ, down to a single bit: two
// saved volumes, or what two backends make of one scan.
package compare

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// Number is a measure that may be infinite, which JSON shows as null.
type Number float64

// MarshalJSON implements [json.Marshaler].
func (n Number) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// Difference says how a volume A differs from a volume B.
type Difference struct {
	Samples int64 `json:"samples"`
	// Differing counts the samples with other bits, so -0 differs from +0. If the
	// types differ, it counts those with other values.
	Differing int64 `json:"differing"`
	// NotFinite counts those of them that are NaN or infinite on either side.
	// They count as infinitely far apart in Largest, and not at all in the means.
	NotFinite int64  `json:"differing_not_finite"`
	Largest   Number `json:"max_difference"`
	// At is the slice, row and column of the first largest difference, or nil.
	At *[3]int `json:"max_difference_at"`
	// ULPs is the most float32 numbers that lie between two samples of that type, counting one end.
	ULPs       int64  `json:"max_ulps"`
	RMSE       Number `json:"rmse"`
	RelativeL2 Number `json:"relative_l2"` // the norm of A - B over that of B
}

func (d Difference) String() string {
	if d.Differing == 0 {
		return fmt.Sprintf("0 samples differ, of %d\n", d.Samples)
	}
	var text strings.Builder
	verb := "samples differ"
	if d.Differing == 1 {
		verb = "sample differs"
	}
	fmt.Fprintf(&text, "%d %s, of %d\n", d.Differing, verb, d.Samples)
	fmt.Fprintf(&text, "largest difference: %.6g, at slice %d, row %d, column %d\n", d.Largest, d.At[0], d.At[1],
		d.At[2])
	if d.NotFinite > 0 {
		fmt.Fprintf(&text, "NaN or infinite: %d of those that differ\n", d.NotFinite)
	}
	if d.ULPs > 0 {
		fmt.Fprintf(&text, "most ULPs: %d\n", d.ULPs)
	}
	fmt.Fprintf(&text, "RMSE: %.3g, relative L2: %.3g\n", d.RMSE, d.RelativeL2)
	return text.String()
}

// tally gathers a [Difference] from parts, in any order.
type tally struct {
	samples, differing, notFinite, ulps int64
	largest                             float64
	at                                  int64 // of largest, in C order; valid if any differs
	squares, norm                       float64
}

func (t *tally) note(distance float64, at int64) {
	if t.differing == 0 || distance > t.largest || distance == t.largest && at < t.at {
		t.largest, t.at = distance, at
	}
}

func (t *tally) merge(other tally) {
	if other.differing > 0 {
		t.note(other.largest, other.at)
	}
	t.samples, t.differing, t.notFinite = t.samples+other.samples, t.differing+other.differing, t.notFinite+other.notFinite
	t.ulps, t.squares, t.norm = max(t.ulps, other.ulps), t.squares+other.squares, t.norm+other.norm
}

// result returns the difference of volumes whose slices have that shape.
func (t *tally) result(rows, columns int) Difference {
	d := Difference{
		Samples: t.samples, Differing: t.differing, NotFinite: t.notFinite, Largest: Number(t.largest), ULPs: t.ulps,
	}
	if t.differing > 0 {
		line := int(t.at / int64(columns))
		d.At = &[3]int{line / rows, line % rows, int(t.at % int64(columns))}
	}
	if t.squares > 0 {
		d.RMSE, d.RelativeL2 = Number(math.Sqrt(t.squares/float64(t.samples))), Number(math.Sqrt(t.squares/t.norm))
	}
	return d
}

// run is samples of one type, side by side.
type run struct {
	data []byte
	kind array.Type
}

func floats(samples []float32) run { return run{mem.Cast[byte](samples), array.Float32} }

func (r run) len() int { return len(r.data) / r.kind.Size() }

func (r run) part(from, to int) run {
	return run{r.data[from*r.kind.Size() : to*r.kind.Size()], r.kind}
}

// widen stores the samples in the start of dst, and returns that part.
func (r run) widen(dst []float64) []float64 {
	dst = dst[:r.len()]
	if r.kind == array.Float32 {
		for i, value := range mem.Cast[float32](r.data) {
			dst[i] = float64(value)
		}
	} else {
		store.Widen(dst, array.New(r.data, r.kind, [3]int{1, 1, len(dst)}))
	}
	return dst
}

// add compares two runs of one length, whose first sample has that index in the volume.
func (t *tally) add(ctx context.Context, threads int, a, b run, first int64) error {
	const block = 1 << 13
	parts := make([]tally, (a.len()+block-1)/block)
	spaces := make([][]float64, threads)
	err := parallel.For(ctx, len(spaces), len(parts), func(worker, task int) error {
		if spaces[worker] == nil {
			spaces[worker] = make([]float64, 2*block)
		}
		from, to := task*block, min(a.len(), (task+1)*block)
		parts[task] = tallyBlock(a.part(from, to), b.part(from, to), first+int64(from), spaces[worker])
		return nil
	})
	for _, part := range parts {
		t.merge(part)
	}
	return err
}

func tallyBlock(a, b run, first int64, space []float64) tally {
	t := tally{samples: int64(a.len())}
	ys := b.widen(space)
	for _, y := range ys {
		if math.Abs(y) <= math.MaxFloat64 {
			t.norm += y * y
		}
	}
	if a.kind == b.kind && bytes.Equal(a.data, b.data) {
		return t
	}
	for i, x := range a.widen(space[len(ys):]) {
		y := ys[i]
		bothNaN := math.IsNaN(x) && math.IsNaN(y)
		same := bothNaN || math.Float64bits(x) == math.Float64bits(y)
		if same && (a.kind != b.kind || bytes.Equal(a.part(i, i+1).data, b.part(i, i+1).data)) {
			continue
		}
		distance := math.Abs(x - y)
		switch {
		case bothNaN:
			distance = 0
			t.notFinite++
		case !(distance <= math.MaxFloat64):
			distance = math.Inf(1)
			t.notFinite++
		case a.kind == array.Float32 && b.kind == array.Float32:
			t.ulps = max(t.ulps, ulps(float32(x), float32(y)))
			fallthrough
		default:
			t.squares += distance * distance
		}
		t.note(distance, first+int64(i))
		t.differing++
	}
	return t
}

// ulps returns how many steps lead from one finite float32 to another.
func ulps(a, b float32) int64 {
	rank := func(x float32) int64 {
		magnitude := int64(math.Float32bits(x) &^ (1 << 31))
		if x < 0 {
			return -magnitude
		}
		return magnitude
	}
	return max(rank(a)-rank(b), rank(b)-rank(a))
}
