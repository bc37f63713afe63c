package zarr

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// extension is a named part of the metadata, such as a codec. Its configuration has the keys of all that are read.
type extension struct {
	Name          string
	Configuration struct {
		ChunkShape    []int64 `json:"chunk_shape"`
		Separator     string
		Endian        string
		Order         []int
		Codecs        []extension
		IndexCodecs   []extension `json:"index_codecs"`
		IndexLocation string      `json:"index_location"`
	}
}

// UnmarshalJSON also takes the short form, which is only the name.
func (e *extension) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, &e.Name)
	}
	type plain extension
	return json.Unmarshal(text, (*plain)(e))
}

// parseVersion3 reads an array's file zarr.json.
func parseVersion3(text []byte) (l layout, err error) {
	var m struct {
		Version      int `json:"zarr_format"`
		Shape        []int64
		Type         extension       `json:"data_type"`
		Grid         extension       `json:"chunk_grid"`
		Keys         extension       `json:"chunk_key_encoding"`
		FillValue    json.RawMessage `json:"fill_value"`
		Codecs       []extension
		Transformers []extension `json:"storage_transformers"`
	}
	if err := json.Unmarshal(text, &m); err != nil {
		return l, fmt.Errorf("it is damaged: %w", err)
	}
	switch {
	case m.Version != 3:
		return l, fmt.Errorf("it is Zarr version %d: save it as version 2 or 3", m.Version)
	case m.Grid.Name != "regular":
		return l, fmt.Errorf("its grid of chunks is %q: save it with a regular one", m.Grid.Name)
	case len(m.Transformers) > 0:
		return l, fmt.Errorf("it has the storage transformer %q: save it without", m.Transformers[0].Name)
	}
	l = layout{shape: m.Shape, chunk: m.Grid.Configuration.ChunkShape, fillValue: m.FillValue}
	if l.sampleType, err = array.ParseType(m.Type.Name); err != nil {
		return l, fmt.Errorf("its samples have the type %q: save them as integers or real numbers of 8 to 64 bits",
			m.Type.Name)
	}
	switch m.Keys.Name {
	case "default":
		l.prefix, l.separator = "c", cmp.Or(m.Keys.Configuration.Separator, "/")
	case "v2":
		l.separator = cmp.Or(m.Keys.Configuration.Separator, ".")
	default:
		return l, fmt.Errorf("its chunks are named by %q: save it with the default chunk key encoding", m.Keys.Name)
	}
	codecs := m.Codecs
	if len(codecs) == 1 && codecs[0].Name == sharding {
		inner := codecs[0].Configuration
		l.shard, l.chunk, codecs = append([]int64{}, l.chunk...), inner.ChunkShape, inner.Codecs
		l.index.atStart = inner.IndexLocation == "start"
		l.index.encoding, err = parseEncoding(inner.IndexCodecs)
		if err != nil || l.index.encoding.decoder != nil {
			return l, errors.New("the indexes of its shards have other codecs than bytes and crc32c: save it with those")
		}
	}
	if l.order, codecs, err = parseOrder(len(l.shape), codecs); err == nil {
		l.encoding, err = parseEncoding(codecs)
	}
	return l, err
}

const sharding = "sharding_indexed"

// parseOrder returns the order of axes that the first codecs make, and the other codecs.
func parseOrder(rank int, codecs []extension) (order []int, others []extension, err error) {
	order = subset.Count(0, rank)
	for ; len(codecs) > 0 && codecs[0].Name == "transpose"; codecs = codecs[1:] {
		step := codecs[0].Configuration.Order
		if !slices.Equal(slices.Sorted(slices.Values(step)), subset.Count(0, rank)) {
			return nil, nil, fmt.Errorf("it is damaged: %v is no order of its %d axes", step, rank)
		}
		before := slices.Clone(order)
		for i, axis := range step {
			order[i] = before[axis]
		}
	}
	return order, codecs, nil
}

// parseEncoding reads the codec bytes, followed by a compression, a checksum, or both.
func parseEncoding(codecs []extension) (e encoding, err error) {
	switch {
	case slices.ContainsFunc(codecs, func(c extension) bool { return c.Name == sharding }):
		return e, errors.New("it has shards inside shards, or codecs around them: save it with plain shards, or none")
	case len(codecs) == 0:
		return e, errors.New("it is damaged: it lacks the codec bytes")
	case codecs[0].Name != "bytes":
		return e, fmt.Errorf("it has the filter %q: save it without filters", codecs[0].Name)
	}
	e.bigEndian = codecs[0].Configuration.Endian == "big"
	names := make([]string, len(codecs)-1)
	for i, c := range codecs[1:] {
		names[i] = strings.TrimPrefix(c.Name, "numcodecs.")
	}
	if last := len(names) - 1; last >= 0 && names[last] == "crc32c" {
		e.checksum, names = true, names[:last]
	}
	switch len(names) {
	case 0:
	case 1:
		e.decoder, err = decompressor(names[0])
	default:
		err = fmt.Errorf("it has the codecs %s in a row: save it with one compressor", strings.Join(names, ", "))
	}
	return e, err
}
