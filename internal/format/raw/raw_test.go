package raw_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/format/raw"
	"github.com/tomogl/tomogl/internal/volume/store"
)

func file() *store.File {
	return store.InMemory("a.raw", bytes.NewReader([]byte{1, 0, 2, 0, 3, 0, 255, 255}))
}

func TestShapesAndTypes(t *testing.T) {
	for _, c := range []struct {
		shape, dtype string
		wantShape    [3]int
		want         []float64
	}{
		{"2,2", "uint16", [3]int{1, 2, 2}, []float64{1, 2, 3, 65535}},
		{"2x1x2", "int16", [3]int{2, 1, 2}, []float64{1, 2, 3, -1}},
		{"(-1, 1)", "uint16be", [3]int{1, 4, 1}, []float64{256, 512, 768, 65535}},
		{"1,4", ">i2", [3]int{1, 1, 4}, []float64{256, 512, 768, -1}},
	} {
		a, err := raw.Open(file(), c.shape, c.dtype)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := a.Float64s(t.Context()); err != nil || a.Shape != c.wantShape || !slices.Equal(got, c.want) {
			t.Errorf("%s %s: got %v %v, %v", c.shape, c.dtype, a.Shape, got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range [][3]string{
		{"2,2", "", "--input-dtype"}, {"", "uint8", "--shape"}, {"8", "uint8", "two to four"}, {"2,0", "uint8", "positive"},
		{"2,2", "uint8", "take 4 bytes"}, {"2,2", "float32", "take 16 bytes"}, {"-1,3", "uint8", "take 6 bytes"},
		{"2,2", "short", "uint16"}, {"99999999999,2", "uint8", "too large"},
	} {
		if _, err := raw.Open(file(), c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: got the error %v", c, err)
		}
	}
}

func FuzzOpen(f *testing.F) {
	f.Add("2,2", "uint16")
	f.Add("-1x1x2", ">i4")
	f.Fuzz(func(t *testing.T, shape, dtype string) {
		if a, err := raw.Open(file(), shape, dtype); err == nil && store.Bytes(a.Type, a.Shape) != 8 {
			t.Fatalf("8 bytes opened as %v %v", a.Shape, a.Type)
		}
	})
}
