package output

import (
	"crypto/sha256"
	"errors"
	"hash"
	"hash/crc32"
	"math"

	"github.com/tomogl/tomogl/internal/format/header"
	"github.com/tomogl/tomogl/internal/output/record"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// Samples go to disk in the machine's byte order, which is little-endian on
// every processor that tomogl is built for.

// castagnoli is the CRC that processors compute in hardware.
var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// scratch is one worker's buffers for a band of stored samples, and for the float32 samples that they are rounded from.
type scratch struct {
	band   []byte
	source []float32
}

func (s *scratch) floats(n int) []float32 {
	if len(s.source) < n {
		s.source = make([]float32, n)
	}
	return s.source[:n]
}

func (s *scratch) bytes(n int) []byte {
	if len(s.band) < n {
		s.band = mem.Aligned[byte](n)
	}
	return s.band[:n]
}

// writeSlice converts, hashes and stores slice k, band by band, so that the
// samples are fetched from memory once. Source returns n samples from the slice's sample at on.
func (w *Writer) writeSlice(k int, buffer *scratch, source func(at, n int) ([]float32, error)) (entry record.Slice, err error) {
	p, err := w.store.Plane(k, true)
	if err != nil {
		return entry, err
	}
	defer func() { err = errors.Join(err, p.Close()) }()

	// A later run can take the digest of float32 samples from the disk, but not
	// of those that were rounded. The last shard should not have to read them all.
	var digest hash.Hash
	waiting := w.held != w.job
	if !waiting && (w.held.Digest || w.held.integer() || w.share != nil) {
		digest = sha256.New()
	}
	step, size := w.store.BandRows()*w.held.Shape[2], w.held.Type.Size()
	extremes := NoExtremes()
	for at, total := 0, w.held.sliceSamples(); at < total; at += step {
		band, err := source(at, min(step, total-at))
		if err != nil {
			return entry, err
		}
		stored := mem.Cast[byte](band)
		if digest != nil {
			digest.Write(stored)
		}
		if w.held.integer() {
			stored = buffer.bytes(len(band) * size)
			entry.Clipped += w.held.quantize(stored, band)
		}
		if waiting || entry.Clipped > 0 { // the bands before lie within the range
			extremes = extremes.With(band)
			entry.Extremes = extremes
		}
		if w.held.format.statistics {
			entry.Statistics = entry.Statistics.Merge(header.Measure(stored, w.held.storedType()))
		}
		entry.CRC = crc32.Update(entry.CRC, castagnoli, stored)
		if _, err := p.WriteAt(stored, int64(at)*int64(size)); err != nil {
			return entry, err
		}
	}
	if digest != nil {
		entry.SHA256 = digest.Sum(nil)
	}
	return entry, nil
}

// readSlice returns the checksum of slice k as it is on disk, and its digest if
// one is wanted and the samples are float32.
func (w *Writer) readSlice(k int, buffer *scratch) (entry record.Slice, err error) {
	p, err := w.store.Plane(k, false)
	if err != nil {
		return entry, err
	}
	defer p.Close()

	digest, hashing := sha256.New(), w.held.Digest && !w.held.integer()
	step, total := int64(w.store.BandRows()*w.held.Shape[2]*w.held.Type.Size()), w.held.sliceBytes()
	for at := int64(0); at < total; at += step {
		stored := buffer.bytes(int(min(step, total-at)))
		if _, err := p.ReadAt(stored, at); err != nil {
			return entry, err
		}
		entry.CRC = crc32.Update(entry.CRC, castagnoli, stored)
		if hashing {
			digest.Write(stored)
		}
	}
	if hashing {
		entry.SHA256 = digest.Sum(nil)
	}
	return entry, nil
}

// quantize rounds src to the stored integers and returns how many lay outside the range.
func (j *job) quantize(dst []byte, src []float32) int64 {
	if j.Type.Size() == 2 {
		return quantize(mem.Cast[uint16](dst), src, j.Range, uint16(j.bias()))
	}
	return quantize(dst, src, j.Range, uint8(j.bias()))
}

// quantize maps the limits to 0 and T's largest value, rounds halves up and
// subtracts bias. NaN becomes the lowest value, and counts as clipped.
func quantize[T uint8 | uint16](dst []T, src []float32, limits [2]float64, bias T) (clipped int64) {
	top := ^T(0)
	low, high := limits[0], limits[1]
	gain := float64(top) / (high - low)
	// Limits typed in decimal need not be float32 numbers: a sample that is the
	// nearest one to a limit is not counted.
	below, above := float64(float32(max(low, -math.MaxFloat32))), float64(float32(min(high, math.MaxFloat32)))
	dst = dst[:len(src)]
	for i := range src {
		// Using the float32 again would tie each step to the last one's register, at a third of the speed.
		v := float64(src[i])
		switch {
		case v >= low && v <= high:
			dst[i] = T(int32(float64((v-low)*gain)+0.5)) - bias
			continue
		case v > high:
			dst[i] = top - bias
		default:
			dst[i] = -bias
		}
		if v != below && v != above {
			clipped++
		}
	}
	return clipped
}
