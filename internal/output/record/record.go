// Package record keeps the list of slabs that a run has finished, from which
// another run resumes.
//
// A record is text. Each line is the CRC-32 of a JSON object as eight
// hexadecimal digits, a space, and the object. The first is a [Header] and each
// other a [Slab]. Lines are only ever appended, and one that fails its check is
// ignored, so a record that was cut anywhere is still valid.
//
// Readers ignore keys that they do not know, and slabs carry their places in the
// whole volume. So runs that share a volume can each keep a record of their own.
package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"

	"github.com/tomogl/tomogl/internal/format/header"
)

// Version changes if a record, or the partial output that it describes, changes its meaning.
const Version = 1

// ErrVersion is returned for a record that this program cannot interpret.
var ErrVersion = errors.New("the interrupted run was made by another version of tomogl")

// Record is all that is known of a run.
type Record struct {
	Header
	Slabs []Slab
}

// Header identifies a run.
type Header struct {
	Version   int               `json:"tomogl_record"`
	Identity  map[string]string `json:"identity"`            // nil if no run can continue this one
	Overwrite bool              `json:"overwrite,omitempty"` // the run may replace an earlier output
	Shards    int               `json:"shards,omitempty"`    // how many runs share the volume
	// RangeGiven is set if the integers' range was no guess of the run's own.
	RangeGiven bool `json:"range_given,omitempty"`
}

// Slab is a run of slices that were written together.
type Slab struct {
	First    int              `json:"first"`
	Slices   []Slice          `json:"slices"`
	Counters map[string]int64 `json:"counters,omitempty"`
}

// Slice describes one stored slice.
type Slice struct {
	CRC     uint32 `json:"crc32c"`           // of the stored samples
	SHA256  []byte `json:"sha256,omitempty"` // of the float32 samples
	Clipped int64  `json:"clipped,omitempty"`
	// Extremes are the least and greatest samples before rounding, if some were clipped or the range is not known yet.
	Extremes   [2]float32        `json:"extremes,omitzero"`
	Statistics header.Statistics `json:"statistics,omitzero"`
}

// Read returns the intact part of the record at path.
func Read(path string) (Record, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return Record{}, err
	}
	return parse(text)
}

func parse(text []byte) (Record, error) {
	var r Record
	first, rest, _ := bytes.Cut(text, []byte("\n"))
	if !decode(first, &r.Header) {
		return Record{}, nil
	}
	if r.Version != Version {
		return Record{}, ErrVersion
	}
	for line := range bytes.SplitSeq(rest, []byte("\n")) {
		var slab Slab
		if decode(line, &slab) && len(slab.Slices) > 0 {
			r.Slabs = append(r.Slabs, slab)
		}
	}
	return r, nil
}

func decode(line []byte, value any) bool {
	sum, object, _ := bytes.Cut(line, []byte(" "))
	return string(sum) == fmt.Sprintf("%08x", crc32.ChecksumIEEE(object)) && json.Unmarshal(object, value) == nil
}

// Log is a record that is open for appending.
type Log struct {
	file *os.File
}

// Create replaces the record at path with r, in one step.
func Create(path string, r Record) (*Log, error) {
	r.Version = Version
	text, err := encode(nil, r.Header)
	for i := 0; err == nil && i < len(r.Slabs); i++ {
		text, err = encode(text, r.Slabs[i])
	}
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(path+".new", text, 0o666); err != nil {
		return nil, err
	}
	if err := os.Rename(path+".new", path); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	return &Log{file}, nil
}

// Append adds a slab. It may be called concurrently.
func (l *Log) Append(slab Slab) error {
	line, err := encode(nil, slab)
	if err == nil {
		_, err = l.file.Write(line)
	}
	return err
}

// Close closes the file.
func (l *Log) Close() error { return l.file.Close() }

func encode(text []byte, value any) ([]byte, error) {
	object, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(text, "%08x %s\n", crc32.ChecksumIEEE(object), object), nil
}
