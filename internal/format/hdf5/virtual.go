package hdf5

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/format/hdf5/libhdf5"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// virtual reads a virtual dataset from its sources. The library would read a
// missing source as fill values, on one thread, and lacks our decoders.
type virtual struct {
	*dataset
	master   *File
	depth    int
	sources  map[libhdf5.Object]*dataset
	mappings []mapping
	groups   [][]int // see groupMappings
	// irregular is set if some mapping is more than frames to frames, so that the library must read.
	irregular bool
	points    int64 // the samples that have a source

	covered   []int  // how many samples of each frame have a source
	usual     int    // and of a complete frame
	overlaps  bool   // some frame has more than all of them
	fillValue []byte // what the gaps in a complete frame hold
}

// mapping says that the samples at from, in a source, appear at to.
type mapping struct {
	source   *store.Array
	to, from [3]span
}

func (d *dataset) useVirtual(master *File, mappings []libhdf5.Mapping, depth int) error {
	if depth > libhdf5.MaxLinks {
		return fmt.Errorf("%s is a virtual dataset that is its own source", d.Name)
	}
	v := &virtual{dataset: d, master: master, depth: depth, sources: map[libhdf5.Object]*dataset{}}
	for _, m := range mappings {
		if err := v.add(m); err != nil {
			return err
		}
	}
	if v.irregular {
		return v.checkForLibrary()
	}
	d.Fill = v.fill
	v.groupMappings()
	return v.findGaps()
}

// add reads one of the dataset's mappings.
func (v *virtual) add(m libhdf5.Mapping) error {
	to, regular := v.selected(m.To)
	if !regular || to.open < 0 {
		v.points += m.To.Points
	} else {
		v.points += int64(to.spans[0].len() * to.spans[1].len() * to.spans[2].len())
	}
	numbered, blocks, whole := to.open >= 0 && expand(m.Source, 0) != expand(m.Source, 1), 1, to
	if numbered {
		blocks = to.spans[to.open].count
	}
	for block := range blocks {
		source, err := v.source(expand(m.Source, block))
		if err != nil {
			return err
		}
		if numbered {
			s := whole.spans[to.open]
			to.spans[to.open] = run(s.start+block*s.stride, s.block)
		}
		if err := v.connect(source, m.From, to, regular); err != nil {
			return err
		}
	}
	return nil
}

// expand returns the source of one block. In names, %b numbers the blocks of an endless selection.
func expand(pattern libhdf5.Object, block int) libhdf5.Object {
	if !strings.Contains(pattern.String(), "%") {
		return pattern
	}
	replacer := strings.NewReplacer("%%", "%", "%b", strconv.Itoa(block))
	return libhdf5.Object{File: replacer.Replace(pattern.File), Path: replacer.Replace(pattern.Path)}
}

func (v *virtual) connect(source *dataset, stored libhdf5.Selection, to selection, regular bool) error {
	from, fromRegular := source.selected(stored)
	have, want := from.shape(), to.shape()
	if regular && fromRegular && (from.beyond || have[0]*have[1]*have[2] < want[0]*want[1]*want[2]) {
		return fmt.Errorf("%s needs more than its source %s has, which is %s: if the scan is still being written, wait until it is complete",
			v.Name, source.Name, store.ShapeText(source.Shape, source.Dims))
	}
	if have[0] > want[0] && from.open == 0 {
		have[0] = want[0]
	}
	samples := converted(source.Array, v.Type)
	if have != want && have == [3]int{want[1], want[0], want[2]} && min(have[0], have[1]) == 1 { // a sinogram, as a row of every frame
		samples, have, from.spans[0], from.spans[1] = samples.Permute([3]int{1, 0, 2}), want, from.spans[1], from.spans[0]
	}
	rectangles := regular && fromRegular && to.rectangle() && from.rectangle()
	if !rectangles || have != want || to.beyond || samples.Type != v.Type {
		v.irregular = true
		return nil
	}
	v.mappings = append(v.mappings, mapping{samples, to.spans, from.spans})
	return nil
}

// converted returns a as float32 or float64, if that is asked for, and else as it is.
func converted(a *store.Array, t array.Type) *store.Array {
	switch {
	case a.Type == t:
	case t == array.Float32:
		return a.Convert(t, func(dst, src array.Array) { copy(mem.Cast[float32](dst.Data), src.Float32s()) })
	case t == array.Float64:
		return a.Convert(t, func(dst, src array.Array) { store.Widen(mem.Cast[float64](dst.Data), src) })
	}
	return a
}

// source opens a source once, however many mappings name it.
func (v *virtual) source(key libhdf5.Object) (*dataset, error) {
	if source, ok := v.sources[key]; ok {
		return source, nil
	}
	found, ok := v.file.Path, true
	if key.File != "." {
		found, ok = libhdf5.Locate(key.File, v.file.Path)
	}
	if !ok {
		return nil, fmt.Errorf("%s is a virtual dataset, and its source file %s is missing: copy it along with %s",
			v.Name, key.File, v.file.Path)
	}
	v.master.reached[found] = true
	source, err := v.master.dataset(libhdf5.Object{File: found, Path: path.Join("/", key.Path)}, v.depth+1)
	if found != v.master.Path {
		libhdf5.Release(found)
	}
	if err != nil && v.depth == 0 {
		return nil, fmt.Errorf("%s is a virtual dataset, and its source %w", v.Name, err)
	} else if err != nil {
		return nil, err
	}
	v.sources[key], v.incomplete = source, v.incomplete || source.incomplete
	v.Files, v.Warnings = append(v.Files, source.Files...), append(v.Warnings, source.Warnings...)
	v.unpacks = max(v.unpacks, source.unpacks)
	for axis, n := range source.Chunk {
		v.Chunk[axis] = max(v.Chunk[axis], n)
	}
	return source, nil
}

// checkForLibrary refuses what the library would pad with fill values.
func (v *virtual) checkForLibrary() error {
	if total := int64(v.Shape[0] * v.Shape[1] * v.Shape[2]); v.points < total {
		return fmt.Errorf("%s is a virtual dataset, and only %d of its %d samples have a source", v.Name, v.points, total)
	}
	if v.incomplete {
		return fmt.Errorf("%s is a virtual dataset, and its source %s", v.Name, v.Warnings[0].Text)
	}
	for _, source := range v.sources {
		if err := source.pipeline.checkLibrary(v.object); err != nil {
			return err
		}
	}
	return nil
}

// findGaps finds the samples without a source. A small share that every frame
// lacks is the gaps between a detector's modules.
func (v *virtual) findGaps() error {
	v.covered = make([]int, v.Shape[0])
	for _, m := range v.mappings {
		for i := range m.to[0].len() {
			v.covered[m.to[0].index(i)] += m.to[1].len() * m.to[2].len()
		}
	}
	frame := v.Shape[1] * v.Shape[2]
	most := slices.Max(v.covered)
	v.usual, v.overlaps = min(most, frame), most > frame
	if v.usual < frame {
		if v.Dims < 3 || frame-v.usual > frame/8 {
			return fmt.Errorf("%s is a virtual dataset, and only %d of a frame's %d samples have a source", v.Name, v.usual, frame)
		}
		v.Warnf(notice.UnmappedPixels,
			"%s is a virtual dataset, and %d samples of each frame have no source: they count as dead pixels",
			v.Name, frame-v.usual)
		v.fillValue = deadValue(v.Type)
	}
	if first := slices.IndexFunc(v.covered, func(n int) bool { return n < v.usual }); first >= 0 {
		v.incomplete = true
		v.Warnf(notice.Incomplete, "%v", v.unmapped(first))
	}
	return nil
}

// deadValue returns a sample that is repaired like a dead pixel: NaN, or no counts.
func deadValue(t array.Type) []byte {
	value := make([]byte, t.Size())
	if t >= array.Float16 {
		for i := range value {
			value[i] = 0xff
		}
	}
	return value
}

func (v *virtual) unmapped(frame int) error {
	return fmt.Errorf("%s is a virtual dataset, and frame %d lacks a source: the scan is still being written, or was stopped early", v.Name, frame)
}
