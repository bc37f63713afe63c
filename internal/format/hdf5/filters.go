package hdf5

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/tomogl/tomogl/internal/format/codec"
	"github.com/tomogl/tomogl/internal/format/hdf5/libhdf5"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// The registered numbers of the filters that are decoded here.
const (
	filterGzip       = 1
	filterShuffle    = 2
	filterFletcher32 = 3
	filterBzip2      = 307
	filterLZF        = 32000
	filterBlosc      = 32001
	filterLZ4        = 32004
	filterBitshuffle = 32008
	filterZstd       = 32015
)

type filter struct {
	libhdf5.Filter
	decoder codec.Decoder // nil unless it is a compression that is decoded here
}

// pipeline is a dataset's filters, in the order in which they were applied.
type pipeline struct {
	filters []filter
	// inGo is set if they are a shuffle, a known compression and a checksum, or some of those.
	inGo bool
}

func newPipeline(d libhdf5.Dataset) pipeline {
	p, reached := pipeline{inGo: !d.EdgesSkipped}, 0
	for _, stored := range d.Filters {
		f := filter{Filter: stored}
		f.decoder = f.findDecoder()
		stage := map[int32]int{filterShuffle: 1, filterFletcher32: 3}[f.ID]
		if f.decoder != nil {
			stage = 2
		}
		p.filters, p.inGo, reached = append(p.filters, f), p.inGo && stage > reached, stage
	}
	return p
}

func (f filter) findDecoder() codec.Decoder {
	if f.ID == filterBitshuffle {
		size, block := int(f.Values[2]), int(f.Values[3])
		inner, ok := map[uint32]codec.Decoder{0: nil, 2: codec.LZ4, 3: codec.Zstd}[f.Values[4]]
		if ok && size > 0 && size <= 8 {
			return codec.Bitshuffle(size, block, inner)
		}
	}
	return map[int32]codec.Decoder{
		filterGzip: codec.Zlib, filterBzip2: codec.Bzip2, filterLZF: codec.LZF,
		filterBlosc: codec.Blosc, filterLZ4: codec.LZ4Blocks, filterZstd: codec.Zstd,
	}[f.ID]
}

// checkLibrary returns an error unless the library has every filter, or a plugin for it.
func (p pipeline) checkLibrary(dataset libhdf5.Object) error {
	for _, f := range p.filters {
		answer, err := libhdf5.Ask(libhdf5.Question{Op: libhdf5.HasFilter, Object: dataset, Filter: f.ID}, nil)
		if err != nil {
			return err
		}
		if !answer.Has {
			return fmt.Errorf("%s needs HDF5 filter %d (%s): install its plugin and set HDF5_PLUGIN_PATH, "+
				"or save the scan with gzip, LZF, LZ4, bitshuffle, Blosc or Zstandard",
				dataset, f.ID, cmp.Or(f.Name, "unnamed"))
		}
	}
	return nil
}

// decode fills block from a stored chunk, which lies in the scratch's buffer 0.
// Bit i of skipped is set if the writer left out filter i, as for data that would not shrink.
func (p pipeline) decode(block, stored []byte, skipped uint32, scratch *store.Scratch) error {
	decoder, shuffle := codec.Decoder(codec.Stored), 0
	for i, f := range p.filters {
		switch {
		case skipped>>i&1 != 0:
		case f.ID == filterShuffle:
			shuffle = int(f.Values[0])
		case f.ID == filterFletcher32:
			end := len(stored) - 4
			if end < 0 || !fletcherMatches(stored[:end], binary.LittleEndian.Uint32(stored[end:])) {
				return errors.New("its checksum is wrong")
			}
			stored = stored[:end]
		default:
			decoder = f.decoder
		}
	}
	if err := decoder.Fill(block, stored); err != nil || shuffle < 2 {
		return err
	}
	// A copy costs less than a third buffer of this size would.
	shuffled, err := scratch.Bytes(0, len(block))
	if err == nil {
		copy(shuffled, block)
		codec.Unshuffle(block, shuffled, shuffle)
	}
	return err
}

// fletcherMatches checks Fletcher's two sums of big-endian 16-bit words, modulo 65535.
func fletcherMatches(data []byte, checksum uint32) bool {
	const modulus, batch = 65535, 1 << 20 // a batch cannot overflow the sums
	var first, second uint64
	for len(data) > 0 {
		part := data[:min(len(data), batch)]
		for data = data[len(part):]; len(part) > 1; part = part[2:] {
			first += uint64(binary.BigEndian.Uint16(part))
			second += first
		}
		if len(part) == 1 {
			first += uint64(part[0]) << 8
			second += first
		}
		first, second = first%modulus, second%modulus
	}
	return first == uint64(checksum&0xffff)%modulus && second == uint64(checksum>>16)%modulus
}
