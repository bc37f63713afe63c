package unpack

import (
	"context"
	"errors"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// FrameFile holds float32 frames that are made one at a time, in (view, row, column) order, so that writes and reads both
// move many rows at once. Each band of rows has a scratch file of its own, since a file takes one writer at a time.
type FrameFile struct {
	unpacked
	height int       // of a band
	bands  []*inFile // nil once it is released
}

// bandBytes is the least that a band has of one frame, if there are more.
const bandBytes = 64 << 10

// NewFrameFile returns empty scratch files in dir, which have no names.
func NewFrameFile(info stack.Info, dir string) (*FrameFile, error) {
	const mostBands = 32
	f := &FrameFile{unpacked: unpacked{info}, height: max(1, bandBytes/(4*info.Shape[2]), (info.Shape[1]+mostBands-1)/mostBands)}
	for range (stack.Range{Stop: info.Shape[1]}).Chunks(f.height) {
		band, err := newFile(info, dir)
		if err != nil {
			return nil, errors.Join(err, f.Close())
		}
		f.bands = append(f.bands, band)
	}
	return f, nil
}

// each calls move for each band's part of a view's lines, which start at a row. Neighbouring views begin with other bands.
func (f *FrameFile) each(view, row int, lines []byte, move func(band *inFile, data []byte, offset int64) error) error {
	line := 4 * f.info.Shape[2]
	stop := row + len(lines)/line
	first, count := row/f.height, (stop-1)/f.height+1-row/f.height
	for i := range count {
		band := first + (i+view)%count
		top := band * f.height
		from, to, height := max(row, top), min(stop, top+f.height), min(f.height, f.info.Shape[1]-top)
		if f.bands[band] == nil {
			return errors.New("rows of a scratch file are used after their release")
		}
		if err := move(f.bands[band], lines[(from-row)*line:(to-row)*line], int64(view*height+from-top)*int64(line)); err != nil {
			return err
		}
	}
	return nil
}

// Write stores lines of a view, from that row on. It is safe for concurrent use.
func (f *FrameFile) Write(view, row int, lines []float32) error {
	return f.each(view, row, mem.Cast[byte](lines), (*inFile).writeAt)
}

// Read implements [stack.Stack], for whole lines.
func (f *FrameFile) Read(ctx context.Context, threads int, buf []byte, box stack.Box) (array.Array, error) {
	if box[2].Len() != f.info.Shape[2] {
		return array.Array{}, errPartLines
	}
	size := 4 * box[1].Len() * box[2].Len()
	return array.New(buf, array.Float32, box.Shape()), parallel.For(ctx, threads, box[0].Len(), func(_, view int) error {
		return f.each(box[0].Start+view, box[1].Start, buf[view*size:][:size], (*inFile).readAt)
	})
}

// Release removes the bands that end before a row. What the system still caches of them then never reaches the disk.
func (f *FrameFile) Release(row int) (err error) {
	for i, band := range f.bands[:row/f.height] {
		if band != nil {
			err, f.bands[i] = errors.Join(err, band.Close()), nil
		}
	}
	return err
}

// Close removes them all.
func (f *FrameFile) Close() error { return f.Release(len(f.bands) * f.height) }
