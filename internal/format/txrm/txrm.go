// Package txrm reads the files of Zeiss Xradia microscopes: a scan's .txrm, an image's .xrm and a volume's .txm.
// They are OLE containers, with a stream for each frame and for each setting.
package txrm

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"path"
	"strings"
	"time"

	"github.com/richardlehane/mscfb"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// Recognise reports whether a file that starts with head is an OLE container.
func Recognise(head []byte) bool { return bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0")) }

// File is an open container. The names of its streams match in any case.
type File struct {
	file    *store.File
	streams map[string]*mscfb.File
}

// Open reads a file's directory.
func Open(file *store.File) (*File, error) {
	if err := file.Hold(); err != nil {
		return nil, err
	}
	defer file.Release()
	container, err := mscfb.New(&tables{file: file})
	if err != nil {
		return nil, file.Errorf("its OLE container is cut off or damaged (%w): copy it again", err)
	}
	f := &File{file: file, streams: map[string]*mscfb.File{}}
	for _, stream := range container.File {
		f.streams[strings.ToLower(path.Join(path.Join(stream.Path...), stream.Name))] = stream
	}
	if !f.Has("ImageInfo/ImageWidth") {
		return nil, file.Errorf("it is an OLE container, such as an Office document, but not a Zeiss TXRM file")
	}
	return f, nil
}

// Has reports whether there is a stream or folder of that name.
func (f *File) Has(name string) bool { return f.streams[strings.ToLower(name)] != nil }

// setting returns a short stream's bytes, or nil if it is absent.
func (f *File) setting(name string) ([]byte, error) {
	const longest = 64 << 20
	s := f.streams[strings.ToLower(name)]
	if s == nil || s.Size == 0 {
		return nil, nil
	}
	if s.Size > min(longest, f.file.Size) {
		return nil, f.file.Errorf("it is damaged: %s claims to be %s long", name, store.Size(s.Size))
	}
	data := make([]byte, s.Size)
	if _, err := (stream{s}).ReadAt(data, 0); err != nil {
		return nil, f.file.Errorf("%s is cut off or damaged (%w): copy the file again", name, err)
	}
	return data, nil
}

// Settings reads streams of settings. It keeps the first error, so that many can be read before one check.
type Settings struct {
	*File
	Err error
}

func (s *Settings) bytes(name string) []byte {
	data, err := s.setting(name)
	if s.Err == nil {
		s.Err = err
	}
	return data
}

// Integer returns a stream's first integer, or 0.
func (s *Settings) Integer(name string) int {
	if data := s.bytes(name); len(data) >= 4 {
		return int(int32(binary.LittleEndian.Uint32(data)))
	}
	return 0
}

// Floats returns the first n floats of a stream, or as many as it has.
func (s *Settings) Floats(name string, n int) (values []float64) {
	for data := s.bytes(name); len(data) >= 4 && len(values) < n; data = data[4:] {
		values = append(values, float64(math.Float32frombits(binary.LittleEndian.Uint32(data))))
	}
	return values
}

// Dates returns the first n dates of a stream, or nil unless it has that many.
func (s *Settings) Dates(name string, n int) (dates []time.Time) {
	const recordSize, layout = 40, "01/02/2006 15:04:05"
	for data := s.bytes(name); len(dates) < n; data = data[recordSize:] {
		if len(data) < recordSize {
			return nil
		}
		text, _, _ := bytes.Cut(data[:recordSize], []byte{0})
		date, err := time.Parse(layout, string(text))
		if err != nil {
			return nil
		}
		dates = append(dates, date)
	}
	return dates
}

// Frames returns the images that were taken, with their rows in the stored order.
func (f *File) Frames() (*store.Array, error) {
	const perFolder = 100
	s := Settings{File: f}
	planned, count := s.Integer("ImageInfo/NoOfImages"), s.Integer("ImageInfo/ImagesTaken")
	if s.Err != nil {
		return nil, s.Err
	}
	if count < 1 || count > planned {
		count = planned
	}
	a, err := f.images(f.file.Path, "ImageInfo", count, func(i int) string {
		return fmt.Sprintf("ImageData%d/Image%d", i/perFolder+1, i+1)
	})
	if err == nil && count < planned {
		a.Warnf(notice.Incomplete, "%s has only %d of its %d images: the scan was stopped early", a.Name, count, planned)
	}
	return a, err
}

// References returns the images without sample, and the folder of their settings. They are nil if there are none.
func (f *File) References() (frames *store.Array, folder string, err error) {
	const one, many = "ReferenceData", "MultiReferenceData"
	numbered := func(i int) string { return fmt.Sprintf("%s/Image%d", many, i+1) }
	count := 0
	for f.Has(numbered(count)) {
		count++
	}
	switch {
	case count > 0:
		frames, err = f.images(f.file.Path+":/"+many, many, count, numbered)
		return frames, many, err
	case f.Has(one + "/Image"):
		frames, err = f.images(f.file.Path+":/"+one, one, 1, func(int) string { return one + "/Image" })
		return frames, one, err
	}
	return nil, "", nil
}

// images joins some streams, whose type is stated in a folder or in its ImageInfo.
func (f *File) images(name, folder string, count int, streamOf func(int) string) (*store.Array, error) {
	s := Settings{File: f}
	rows, columns := s.Integer("ImageInfo/ImageHeight"), s.Integer("ImageInfo/ImageWidth")
	code := s.Integer(folder + "/DataType")
	if code == 0 {
		code = s.Integer(folder + "/ImageInfo/DataType")
	}
	if s.Err != nil {
		return nil, s.Err
	}
	t := map[int]array.Type{3: array.Uint8, 5: array.Uint16, 10: array.Float32}[code]
	if t == 0 {
		return nil, f.file.Errorf("%s has the DataType %d: only uint8, uint16 and float32 can be read", folder, code)
	}
	shape, _, _, err := store.Fit([]int64{int64(count), int64(rows), int64(columns)})
	if err != nil {
		return nil, f.file.Errorf("%w", err)
	}
	if err := f.file.Need("its images", 0, store.Bytes(t, shape)); err != nil {
		return nil, err
	}
	frame := [3]int{1, rows, columns}
	var frames []store.Plain
	for i := range count {
		content := f.streams[strings.ToLower(streamOf(i))]
		if content == nil || content.Size != store.Bytes(t, frame) {
			return nil, f.file.Errorf("%s is missing, or does not hold %d x %d %v samples: "+
				"the scan may be unfinished, or the file damaged", streamOf(i), rows, columns, t)
		}
		file := store.InMemory(f.file.Path+":/"+streamOf(i), io.NewSectionReader(stream{content}, 0, content.Size))
		frames = append(frames, store.Plain{File: file, Type: t, Shape: frame})
	}
	a := store.New(name, "TXRM", t, shape, 3)
	a.Files = []string{f.file.Path}
	a.Fill = f.file.Holding(func(ctx context.Context, threads int, dst array.Array, origin [3]int) error {
		return store.Grid{Block: frame}.Each(ctx, threads, dst, origin, func(p store.Piece) error {
			return frames[p.Index[0]].Fill(ctx, p.Threads, p.Dst, p.Inner)
		})
	})
	return a, nil
}
