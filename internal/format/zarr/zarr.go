// Package zarr reads Zarr version 2 arrays in folders, and the full-size level of OME-Zarr images.
// [Writer] writes those.
package zarr

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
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
)

// Recognise reports whether a folder is a Zarr array or group.
func Recognise(folder string) bool {
	return exists(folder, ".zarray") || exists(folder, ".zgroup") || exists(folder, "zarr.json")
}

func exists(folder, name string) bool {
	_, err := os.Stat(filepath.Join(folder, name))
	return err == nil
}

// metadata is the file .zarray.
type metadata struct {
	Shape, Chunks []int64
	DType         string
	Order         string
	Separator     string          `json:"dimension_separator"`
	FillValue     json.RawMessage `json:"fill_value"`
	Compressor    struct{ ID string }
	Filters       []struct{ ID string }
}

// chunks is an array's folder of chunks.
type chunks struct {
	folder, separator string
	rank              int
	axes              [3]int // which of the file's axes each of ours is, or -1
	grid              store.Grid
	decoder           codec.Decoder
	bigEndian         bool
	absent            []byte // the sample that a chunk without a file holds, or nil
}

// Open returns the array in a folder. Zarr lets a writer omit chunks that hold
// only the fill value, which cannot be told from chunks that were lost. If
// sparse is set they read as that value, with a warning; else they are an error.
func Open(folder string, sparse bool) (*store.Array, error) {
	level, err := findArray(folder)
	if err != nil {
		return nil, err
	}
	var m metadata
	if err := readJSON(filepath.Join(level, ".zarray"), &m); err != nil {
		return nil, err
	}
	if !sparse {
		m.FillValue = nil
	}
	a, err := m.array(level)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", level, err)
	}
	a.Name = folder
	return a, listChunks(a, level, sparse)
}

// listChunks sets a's files, and reports those that are absent.
func listChunks(a *store.Array, level string, sparse bool) error {
	a.Files = []string{filepath.Join(level, ".zarray")}
	// The separator makes the walk follow a link to the folder.
	err := filepath.WalkDir(level+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Trim(entry.Name(), "0123456789.") == "" {
			a.Files = append(a.Files, path)
		}
		return err
	})
	count := store.Grid{Block: a.Chunk}.Count(a.Shape)
	have, want := len(a.Files)-1, count[0]*count[1]*count[2]
	switch {
	case err != nil || have >= want:
		return err
	case !sparse:
		return fmt.Errorf("%s has only %d of its %d chunks: wait until it is complete, or save it with write_empty_chunks=True", a.Name, have, want)
	}
	a.Warnf(notice.Incomplete, "%s has only %d of its %d chunks: the others count as its fill value", a.Name, have, want)
	return nil
}

// fillValue returns the sample that text stands for, or nil if there is none.
func fillValue(text json.RawMessage, t array.Type) []byte {
	value, err := strconv.ParseFloat(strings.Trim(string(text), `"`), 64) // also NaN and Infinity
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
	if exists(folder, ".zarray") {
		return folder, nil
	}
	if exists(folder, "zarr.json") {
		return "", fmt.Errorf("%s is Zarr version 3: save it as version 2", folder)
	}
	var attributes struct {
		Multiscales []struct{ Datasets []struct{ Path string } }
	}
	if err := readJSON(filepath.Join(folder, ".zattrs"), &attributes); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if m := attributes.Multiscales; len(m) > 0 && len(m[0].Datasets) > 0 && filepath.IsLocal(m[0].Datasets[0].Path) {
		return filepath.Join(folder, m[0].Datasets[0].Path), nil
	}
	return "", fmt.Errorf("%s is a Zarr group, but no finished OME-Zarr image: name the folder of an array inside it", folder)
}

func (m metadata) array(folder string) (*store.Array, error) {
	c := &chunks{folder: folder, separator: cmp.Or(m.Separator, "."), rank: len(m.Shape)}
	t, bigEndian, err := store.ParseDescr(m.DType)
	if err != nil {
		return nil, err
	}
	c.bigEndian, c.absent = bigEndian, fillValue(m.FillValue, t)
	if c.decoder, err = m.decoder(); err != nil {
		return nil, err
	}
	shape, axes, dims, err := store.Fit(m.Shape)
	if err != nil {
		return nil, err
	}
	block, err := m.block(axes, t)
	if err != nil {
		return nil, err
	}
	order := [3]int{0, 1, 2}
	if m.Order == "F" {
		order = [3]int{2, 1, 0}
		for _, list := range [][]int{shape[:], axes[:], block[:]} {
			slices.Reverse(list)
		}
	}
	c.axes, c.grid.Block = axes, block
	a := store.New(folder, "Zarr", t, shape, dims)
	a.Fill, a.Chunk = c.fill, block
	return a.Permute(order), nil
}

// block returns a chunk's lengths along the given axes.
func (m metadata) block(axes [3]int, t array.Type) ([3]int, error) {
	block, volume := [3]int{1, 1, 1}, float64(t.Size())
	valid := len(m.Chunks) == len(m.Shape) && slices.Contains([]string{"", ".", "/"}, m.Separator)
	for axis, n := range m.Chunks {
		i := slices.Index(axes[:], axis)
		if valid = valid && n > 0 && (i >= 0 || n == 1); i >= 0 {
			block[i] = int(n)
		}
		volume *= float64(n)
	}
	if !valid || volume >= store.MaxChunkBytes {
		return block, fmt.Errorf("its chunks of %v do not suit its shape %v, or are over 4 GiB", m.Chunks, m.Shape)
	}
	return block, nil
}

func (m metadata) decoder() (codec.Decoder, error) {
	if len(m.Filters) > 0 {
		return nil, fmt.Errorf("it has the filter %q: save it without filters", m.Filters[0].ID)
	}
	lz4 := func(dst, src []byte) (int, error) { return codec.LZ4(dst, src[min(4, len(src)):]) } // after the decoded size
	decoder, ok := map[string]codec.Decoder{
		"": codec.Stored, "blosc": codec.Blosc, "zlib": codec.Zlib, "gzip": codec.Gzip, "zstd": codec.Zstd, "bz2": codec.Bzip2, "lz4": lz4,
	}[m.Compressor.ID]
	if !ok {
		return nil, fmt.Errorf("its compressor is %q: save it with blosc, zstd, zlib, gzip, lz4, bz2 or none", m.Compressor.ID)
	}
	return decoder, nil
}

func (c *chunks) path(index [3]int) string {
	keys := slices.Repeat([]string{"0"}, max(c.rank, 1))
	for i, axis := range c.axes {
		if axis >= 0 {
			keys[axis] = strconv.Itoa(index[i])
		}
	}
	return filepath.Join(c.folder, strings.Join(keys, c.separator))
}

func (c *chunks) fill(ctx context.Context, threads int, dst array.Array, origin [3]int) error {
	return c.grid.Each(ctx, threads, dst, origin, func(piece store.Piece) error {
		file, err := store.Stat(c.path(piece.Index))
		if errors.Is(err, fs.ErrNotExist) && c.absent != nil {
			store.Set(piece.Dst, c.absent)
			return nil
		}
		if err != nil {
			return err
		}
		return piece.Decode(c.grid.Block, func(block []byte, scratch *store.Scratch) error {
			stored, err := scratch.Bytes(0, int(file.Size))
			if err != nil {
				return err
			}
			if err := file.Read(stored, 0); err != nil {
				return err
			}
			if err := c.decoder.Fill(block, stored); err != nil {
				return file.Errorf("the chunk is cut off or damaged (%w): copy it again", err)
			}
			if c.bigEndian {
				store.Swap(block, dst.Type.Size())
			}
			return nil
		})
	})
}
