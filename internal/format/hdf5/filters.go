package hdf5

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/tomogl/tomogl/internal/format/codec"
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
	id      int32
	name    string
	values  [8]uint32
	decoder codec.Decoder // nil unless it is a compression that is decoded here
}

// pipeline is a dataset's filters, in the order in which they were applied.
type pipeline struct {
	filters []filter
	// inGo is set if they are a shuffle, a known compression and a checksum, or some of those.
	inGo bool
}

func readPipeline(creation hid) (pipeline, error) {
	var options uint32 // set if the chunks at the edges skip the filters
	h5pGetChunkOpts(creation, &options)
	p, reached := pipeline{inGo: options == 0}, 0
	for i := range h5pGetNfilters(creation) {
		var f filter
		var flags, config uint32
		count, name := uintptr(len(f.values)), make([]byte, 64)
		if f.id = h5pGetFilter(creation, uint32(i), &flags, &count, &f.values[0], uintptr(len(name)), &name[0], &config); f.id < 0 {
			return p, failure("its filters cannot be read")
		}
		f.name, f.decoder = goString(&name[0]), f.findDecoder()
		stage := map[int32]int{filterShuffle: 1, filterFletcher32: 3}[f.id]
		if f.decoder != nil {
			stage = 2
		}
		p.filters, p.inGo, reached = append(p.filters, f), p.inGo && stage > reached, stage
	}
	return p, nil
}

func (f filter) findDecoder() codec.Decoder {
	if f.id == filterBitshuffle {
		size, block := int(f.values[2]), int(f.values[3])
		if inner, ok := map[uint32]codec.Decoder{0: nil, 2: codec.LZ4, 3: codec.Zstd}[f.values[4]]; ok && size > 0 && size <= 8 {
			return codec.Bitshuffle(size, block, inner)
		}
	}
	return map[int32]codec.Decoder{
		filterGzip: codec.Zlib, filterBzip2: codec.Bzip2, filterLZF: codec.LZF,
		filterBlosc: codec.Blosc, filterLZ4: codec.LZ4Blocks, filterZstd: codec.Zstd,
	}[f.id]
}

// checkLibrary returns an error unless the library has every filter, or a plugin for it.
func (p pipeline) checkLibrary(dataset string) error {
	for _, f := range p.filters {
		if h5zFilterAvail(f.id) <= 0 {
			return fmt.Errorf("%s needs HDF5 filter %d (%s): install its plugin and set HDF5_PLUGIN_PATH, or save the scan with gzip, LZF, LZ4, bitshuffle, Blosc or Zstandard",
				dataset, f.id, cmp.Or(f.name, "unnamed"))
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
		case f.id == filterShuffle:
			shuffle = int(f.values[0])
		case f.id == filterFletcher32:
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
