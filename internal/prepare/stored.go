package prepare

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/tomogl/tomogl/internal/sys/limits"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// Input is the stored arrays that attenuation is made from. They have the same rows and columns.
type Input struct {
	Projections subset.Source
	Signal      recon.Signal
	Flats       []FlatGroup
	Darks       *subset.Source // nil if there are none
	// DarksLeftOut are frames of Darks that are not used.
	DarksLeftOut []int
	// FullScale, unless it is 0, is the count at which the camera saturates.
	FullScale float32
}

// UsedDarks returns the frames of Darks that are averaged.
func (in Input) UsedDarks() []int {
	if in.Darks == nil {
		return nil
	}
	return allBut(*in.Darks, in.DarksLeftOut)
}

// FlatGroup is flats that were taken together, at a place among the views.
type FlatGroup struct {
	View   float64
	Frames subset.Source
	// Gain multiplies the flat less the dark, unless it is 0.
	Gain float64
	// LeftOut are frames that are not used.
	LeftOut []int
}

// Used returns the frames that are averaged.
func (g FlatGroup) Used() []int { return allBut(g.Frames, g.LeftOut) }

func allBut(frames subset.Source, leftOut []int) []int {
	all := subset.Count(0, frames.Info().Shape[0])
	return slices.DeleteFunc(all, func(frame int) bool { return slices.Contains(leftOut, frame) })
}

// Request says which part of an input is read, and what is done to it.
type Request struct {
	// Views and Rows rise.
	Views, Rows []int
	Columns     stack.Range
	// Fields is the most frames of each group of flats, and of the darks, that are averaged. Zero is all.
	Fields int
	Chain  Chain
	// Marks has a [Reader] tell which samples are saturated or were filled in, as [recon.Scan] has it.
	Marks bool
	// InRuns is set if any reader of the same scan may read its views in runs.
	InRuns bool
}

// stored reads a part of an input as it is stored. Its rows are positions among those of the part.
type stored struct {
	projections *part
	flats       []*part
	gains       []float64 // of the flats
	darks       *part     // nil if there are none
	signal      recon.Signal
	knots       []knot // how the groups make the flats of the views
	averager    *Stage // the stage whose FieldMean is used, or nil
	threads     int
	rows        []int   // of the input
	witness     Witness // or nil
	showing     sync.Mutex

	marks     bool
	fullScale float32

	frames, sums mem.Buffer
}

// part is some indices of a stored array.
type part struct {
	// Stack is the subset, or its unpacked copy.
	stack.Stack
	subset *subset.Subset
}

func newStored(in Input, r Request, resources limits.Resources) *stored {
	const scratchShare = 8 // decoding may take this fraction of the budget
	columns := subset.Count(r.Columns.Start, r.Columns.Stop)
	choose := func(from subset.Source, first []int) *part {
		chosen := subset.New(from, [3][]int{first, r.Rows, columns}, resources.Threads, resources.Memory/scratchShare)
		return &part{chosen, chosen}
	}
	fields := func(from subset.Source, used []int) *part {
		if r.Fields > 0 {
			used = used[:min(len(used), r.Fields)]
		}
		return choose(from, used)
	}
	s := &stored{projections: choose(in.Projections, r.Views), signal: in.Signal, threads: resources.Threads}
	s.rows, s.marks, s.fullScale = r.Rows, r.Marks, in.FullScale
	var groups []float64
	for _, group := range in.Flats {
		groups = append(groups, group.View)
		s.flats = append(s.flats, fields(group.Frames, group.Used()))
		s.gains = append(s.gains, group.Gain)
	}
	if in.Darks != nil {
		s.darks = fields(*in.Darks, in.UsedDarks())
	}
	s.knots = knots(groups, r.Views)
	if head, _ := r.Chain.split(); r.InRuns || len(head) > 0 {
		// Runs count views from their own first, which must not round a flat's place.
		for i := range s.knots {
			s.knots[i].view = math.Round(s.knots[i].view*(1<<20)) / (1 << 20)
		}
	}
	for i := range r.Chain {
		if r.Chain[i].FieldMean != nil {
			s.averager = &r.Chain[i]
		}
	}
	return s
}

// fieldParts returns the groups of flats, followed by the darks if there are any.
func (s *stored) fieldParts() []*part {
	if s.darks == nil {
		return s.flats
	}
	return append(slices.Clone(s.flats), s.darks)
}

func (s *stored) parts() []*part { return append([]*part{s.projections}, s.fieldParts()...) }

// decodingMemory returns the bytes that reading takes. The parts are read in turn.
func (s *stored) decodingMemory() (most int64) {
	for _, p := range s.parts() {
		most = max(most, p.subset.Memory())
	}
	return most
}

// read returns some rows in all views, with their dark and flats.
func (s *stored) read(ctx context.Context, samples, fields *mem.Buffer, counts tally) (recon.Scan, error) {
	scan, err := s.readUnseen(ctx, samples, fields, counts)
	if err != nil {
		return scan, err
	}
	return scan, s.show(ctx, scan, 0, counts.rows)
}

// readUnseen is read without the witness.
func (s *stored) readUnseen(ctx context.Context, samples, fields *mem.Buffer, counts tally) (recon.Scan, error) {
	scan, err := readRows(ctx, s.threads, s.projections, samples, counts.rows)
	if err == nil {
		scan.Signal = s.signal
		err = s.readFields(ctx, &scan, fields, counts)
	}
	return scan, err
}

func (s *stored) show(ctx context.Context, scan recon.Scan, firstView int, rows stack.Range) error {
	if s.witness == nil {
		return nil
	}
	s.showing.Lock()
	defer s.showing.Unlock()
	return s.witness.See(ctx, scan, firstView, s.rows[rows.Start:rows.Stop])
}

// readRows returns some rows of a stack in all views, as attenuation.
func readRows(ctx context.Context, threads int, from stack.Stack, into *mem.Buffer, rows stack.Range) (
	recon.Scan, error,
) {
	return readBox(ctx, threads, from, into, stack.Range{Stop: from.Info().Shape[0]}, rows)
}

// readBox is readRows for some views.
func readBox(ctx context.Context, threads int, from stack.Stack, into *mem.Buffer, views, rows stack.Range) (recon.Scan, error) {
	info := from.Info()
	box := stack.Box{views, rows, {Stop: info.Shape[2]}}
	data, err := into.Bytes(box.Len() * info.Type.Size())
	if err != nil {
		return recon.Scan{}, err
	}
	samples, err := from.Read(ctx, threads, data, box)
	return recon.Scan{Samples: samples}, err
}

// free gives back the memory of averaging.
func (s *stored) free() {
	s.frames.Free()
	s.sums.Free()
}
