// Package zarr reads Zarr arrays of version 2 and 3 in folders, and the full-size level of OME-Zarr images.
// [Writer] writes version 2.
package zarr

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/format/codec"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/store"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// The files that describe an array in version 2, and an array or a group in version 3.
const arrayFile2, nodeFile3 = ".zarray", "zarr.json"

// Recognise reports whether a folder is a Zarr array or group.
func Recognise(folder string) bool {
	return exists(folder, arrayFile2) || exists(folder, ".zgroup") || exists(folder, nodeFile3)
}

func exists(folder, name string) bool {
	_, err := os.Stat(filepath.Join(folder, name))
	return err == nil
}

// layout is what an array's metadata say, in either version.
type layout struct {
	shape, chunk []int64
	sampleType   array.Type
	fillValue    json.RawMessage
	// A file's name is prefix, if there is one, and its indices, joined by separator.
	prefix, separator string
	// order has the axes from the slowest in a chunk to the fastest.
	order    []int
	encoding encoding
	// shard is the shape of the chunks in one file together. It is nil if each has a file of its own.
	shard []int64
	index shardIndex
}

// Open returns the array in a folder. Zarr lets a writer omit chunks that hold
// only the fill value, which cannot be told from chunks that were lost. If
// sparse is set they read as that value, with a warning; else they are an error.
func Open(folder string, sparse bool) (*store.Array, error) {
	level, err := findArray(folder)
	if err != nil {
		return nil, err
	}
	path, parse := filepath.Join(level, arrayFile2), parseVersion2
	if !exists(level, arrayFile2) && exists(level, nodeFile3) {
		path, parse = filepath.Join(level, nodeFile3), parseVersion3
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	l, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	c := &chunks{layout: l, folder: level, files: map[string]*store.File{}}
	if sparse {
		c.absent = fillValue(l.fillValue, l.sampleType)
	}
	a, err := c.array()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", level, err)
	}
	a.Name, a.Files = folder, []string{path}
	return a, c.list(a, sparse)
}

// list finds the files of chunks, adds them to a's, and reports those that are absent.
func (c *chunks) list(a *store.Array, sparse bool) error {
	// The separator makes the walk follow a link to the folder.
	err := filepath.WalkDir(c.folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if strings.Trim(strings.TrimPrefix(entry.Name(), c.prefix), "0123456789.") == "" {
			a.Files = append(a.Files, path)
			c.files[path], err = store.Stat(path)
		}
		return err
	})
	have, want, what := len(c.files), c.counts[0]*c.counts[1]*c.counts[2], "chunks"
	if c.shard != nil {
		what = "shards"
	}
	switch {
	case err != nil || have >= want:
		return err
	case !sparse:
		return fmt.Errorf("%s has only %d of its %d %s: %s", a.Name, have, want, what, absentRemedy)
	}
	a.Warnf(notice.Incomplete, "%s has only %d of its %d %s: the others count as its fill value",
		a.Name, have, want, what)
	return nil
}

const absentRemedy = "wait until it is complete, or save it with write_empty_chunks=True"

// fillValue returns the sample that text stands for, or nil if there is none.
func fillValue(text json.RawMessage, t array.Type) []byte {
	word := strings.Trim(string(text), `"`)
	if digits, found := strings.CutPrefix(word, "0x"); found { // a float's bits
		bits, err := strconv.ParseUint(digits, 16, 8*t.Size())
		if err != nil {
			return nil
		}
		return mem.Cast[byte]([]uint64{bits})[:t.Size()]
	}
	value, err := strconv.ParseFloat(word, 64) // also NaN and Infinity
	switch {
	case err != nil:
		return nil
	case t == array.Float64:
		return mem.Cast[byte]([]float64{value})
	case t == array.Float32:
		return mem.Cast[byte]([]float32{float32(value)})
	case t == array.Float16 && value != 0:
		return nil
	}
	return mem.Cast[byte]([]int64{int64(value)})[:t.Size()]
}

func readJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

// findArray returns the folder itself, or that of its first multiscale level.
func findArray(folder string) (string, error) {
	if exists(folder, arrayFile2) {
		return folder, nil
	}
	n, err := readNode(folder)
	if err != nil || n.Type == "array" {
		return folder, err
	}
	if m := n.multiscales(); len(m) > 0 && len(m[0].Datasets) > 0 && filepath.IsLocal(m[0].Datasets[0].Path) {
		return filepath.Join(folder, m[0].Datasets[0].Path), nil
	}
	return "", fmt.Errorf("%s is a Zarr group, but no finished OME-Zarr image: name the folder of an array inside it",
		folder)
}

// decompressor returns the decoder of a compression, by its name in numcodecs.
func decompressor(name string) (codec.Decoder, error) {
	lz4 := func(dst, src []byte) (int, error) { return codec.LZ4(dst, src[min(4, len(src)):]) } // after the decoded size
	decoder, ok := map[string]codec.Decoder{
		"blosc": codec.Blosc, "zlib": codec.Zlib, "gzip": codec.Gzip, "zstd": codec.Zstd, "bz2": codec.Bzip2, "lz4": lz4,
	}[name]
	if !ok {
		return nil, fmt.Errorf("its codec %q is not read: save it with only blosc, zstd, zlib, gzip, lz4, bz2 or none",
			name)
	}
	return decoder, nil
}

// parseVersion2 reads the file .zarray.
func parseVersion2(text []byte) (l layout, err error) {
	var m struct {
		Shape, Chunks []int64
		DType         string
		Order         string
		Separator     string          `json:"dimension_separator"`
		FillValue     json.RawMessage `json:"fill_value"`
		Compressor    struct{ ID string }
		Filters       []struct{ ID string }
	}
	if err := json.Unmarshal(text, &m); err != nil {
		return l, fmt.Errorf("it is damaged: %w", err)
	}
	if len(m.Filters) > 0 {
		return l, fmt.Errorf("it has the filter %q: save it without filters", m.Filters[0].ID)
	}
	l = layout{
		shape: m.Shape, chunk: m.Chunks, fillValue: m.FillValue, separator: cmp.Or(m.Separator, "."),
		order: subset.Count(0, len(m.Shape)),
	}
	if m.Order == "F" {
		slices.Reverse(l.order)
	}
	l.sampleType, l.encoding.bigEndian, err = store.ParseDescr(m.DType)
	if err == nil && m.Compressor.ID != "" {
		l.encoding.decoder, err = decompressor(m.Compressor.ID)
	}
	return l, err
}
