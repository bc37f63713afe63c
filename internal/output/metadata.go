package output

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"unicode/utf16"

	"github.com/tomogl/tomogl/internal/format/header"
	"github.com/tomogl/tomogl/internal/sys/version"
)

// metadataVersion changes only if a key of metadata changes its meaning.
const metadataVersion = 1

// metadataStart opens every metadata object, and is how it is found in a file.
const metadataStart = `{"tomogl_format":`

// Metadata is looked for this far from a file's end: first the usual way, then the most.
const usualWindow, metadataWindow = 64 << 10, 64 << 20

// metadata is the JSON object that every output carries. docs/reference/json.md
// describes its keys.
type metadata struct {
	Version    int               `json:"tomogl_format"`
	Program    string            `json:"version,omitempty"`
	Shape      []int             `json:"shape"`
	Type       string            `json:"dtype"`
	ByteOrder  string            `json:"byte_order"`
	Unit       string            `json:"unit,omitempty"`
	VoxelSize  []float64         `json:"voxel_size_cm,omitempty"`
	FirstVoxel []float64         `json:"first_voxel_cm,omitempty"`
	Times      []float64         `json:"times,omitempty"`
	TimeUnit   string            `json:"time_unit,omitempty"`
	FirstSlice int               `json:"first_slice"`
	SliceStep  int               `json:"slice_step"`
	Range      []float64         `json:"range,omitempty"`
	Scale      float64           `json:"scale"`
	Offset     float64           `json:"offset"`
	Clipped    int64             `json:"clipped,omitempty"`
	RangeGiven bool              `json:"range_given,omitempty"` // only if some samples were clipped
	Needed     []float64         `json:"range_needed,omitempty"`
	SHA256     string            `json:"sha256,omitempty"`
	Counters   Counters          `json:"counters,omitempty"`
	Settings   json.RawMessage   `json:"settings,omitempty"`
	Identity   map[string]string `json:"identity,omitempty"`
	Facts      json.RawMessage   `json:"scan,omitempty"`
	Prepared   int               `json:"tomogl_prepared,omitempty"`

	text []byte // as it was found in a file
}

// metadata returns what is known before the first slice.
func (j *job) metadata() metadata {
	v := j.volume()
	m := metadata{
		Version: metadataVersion, Program: version.Text(), Shape: v.Shape, Type: v.Type.String(), ByteOrder: "little",
		Unit: j.Unit, VoxelSize: v.VoxelSize(1), FirstVoxel: j.FirstVoxel, FirstSlice: j.FirstSlice, SliceStep: j.SliceStep,
		Scale: v.Scale, Offset: v.Offset, Settings: j.settings, Identity: j.identity(), Facts: j.Facts,
		Times: j.Times, TimeUnit: j.TimeUnit,
	}
	if j.Facts != nil {
		m.Prepared = max(1, j.FactsVersion)
	}
	if j.integer() {
		m.Range = j.Range[:]
	}
	return m
}

// volume describes the stored samples to the formats.
func (j *job) volume() header.Volume {
	v := header.Volume{
		Shape: j.dimensions(), Type: j.storedType(), Unit: j.Unit,
		PixelSize: j.VoxelSize, SliceSpacing: j.SliceSpacing, Scale: 1, Times: j.Times, Seconds: j.TimeUnit == "s",
	}
	if j.Place != nil {
		v.Place = *j.Place
	} else {
		slices, rows, columns := v.Extent()
		v.Place.First = [3]float64{float64(1-columns) / 2, float64(1-rows) / 2, float64(1-slices) / 2 * j.SliceSpacing}
	}
	if j.integer() {
		v.Scale = (j.Range[1] - j.Range[0]) / j.top()
		v.Offset = j.Range[0] + float64(v.Scale*float64(j.bias()))
	}
	return v
}

// encode returns m on one line of ASCII without an equals sign, which is what
// a TIFF description in ImageJ's key=value form can hold.
func (m metadata) encode() ([]byte, error) {
	text, err := json.Marshal(m)
	if err != nil {
		return nil, fmt.Errorf("cannot store the settings: %w", err)
	}
	var ascii []byte
	for _, unit := range utf16.Encode(bytes.Runes(text)) {
		if unit > '~' || unit == '=' {
			ascii = fmt.Appendf(ascii, `\u%04x`, unit)
		} else {
			ascii = append(ascii, byte(unit))
		}
	}
	return ascii, nil
}

// readMetadata finds the metadata in a file. Every format keeps it near the end.
func readMetadata(path string) (metadata, bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return metadata{}, false
	}
	file, err := os.Open(path)
	if err != nil {
		return metadata{}, false
	}
	defer file.Close()
	if m, ok := readMetadataFrom(file, max(0, info.Size()-usualWindow)); ok {
		return m, true
	}
	return readMetadataFrom(file, max(0, info.Size()-metadataWindow))
}

// readMetadataFrom looks for the metadata from an offset on.
func readMetadataFrom(file *os.File, offset int64) (metadata, bool) {
	end, err := io.ReadAll(io.NewSectionReader(file, offset, metadataWindow))
	if err != nil {
		return metadata{}, false
	}
	return findMetadata(end)
}

func findMetadata(text []byte) (m metadata, ok bool) {
	start := bytes.LastIndex(text, []byte(metadataStart))
	if start < 0 {
		return m, false
	}
	decoder := json.NewDecoder(bytes.NewReader(text[start:]))
	err := decoder.Decode(&m)
	m.text = bytes.Clone(text[start:][:decoder.InputOffset()])
	return m, err == nil && m.Version == metadataVersion && len(m.Shape) >= 2
}
