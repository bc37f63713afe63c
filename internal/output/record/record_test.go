package record

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
)

// example returns a record and the file that holds it.
func example(t testing.TB) (Record, []byte) {
	r := Record{
		Header: Header{Version: Version, Identity: map[string]string{"center": "1\n2"}, Shards: 3},
		Slabs: []Slab{
			{First: 4, Slices: []Slice{{CRC: 1, SHA256: []byte{2}}, {Clipped: 3}}, Counters: map[string]int64{"repaired": 5}},
			{First: 0, Slices: []Slice{{CRC: 6}}},
		},
	}
	path := filepath.Join(t.TempDir(), "record")
	log, err := Create(path, Record{r.Header, r.Slabs[:1]})
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	if err := log.Append(r.Slabs[1]); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return r, text
}

func TestRecordCutAnywhereKeepsItsWholeLines(t *testing.T) {
	want, text := example(t)
	for n := range text {
		got, err := parse(text[:n])
		// A line is whole without its line end.
		slabs := max(0, bytes.Count(text[:n+1], []byte("\n"))-1)
		if err != nil || len(got.Slabs) != slabs || slabs > 0 && !reflect.DeepEqual(got, Record{want.Header, want.Slabs[:slabs]}) {
			t.Fatalf("cut at %d: got %+v, %v; want %d slabs", n, got, err, slabs)
		}
	}
}

func TestChangedByteNeverGivesAWrongSlab(t *testing.T) {
	want, text := example(t)
	for i := range text {
		damaged := slices.Clone(text)
		damaged[i] ^= 1
		got, err := parse(damaged)
		if err != nil || len(got.Slabs) == len(want.Slabs) {
			t.Fatalf("byte %d: got %+v, %v", i, got, err)
		}
		for _, slab := range got.Slabs {
			if !slices.ContainsFunc(want.Slabs, func(s Slab) bool { return reflect.DeepEqual(s, slab) }) {
				t.Fatalf("byte %d: got the slab %+v", i, slab)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	_, text := example(f)
	f.Add(text)
	f.Add(text[:len(text)-20])
	f.Fuzz(func(t *testing.T, text []byte) {
		if r, err := parse(text); err == nil && len(r.Slabs) > 0 && r.Version != Version {
			t.Errorf("slabs were taken from a record of version %d", r.Version)
		}
	})
}
