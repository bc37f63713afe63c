// Package formattest holds what the tests of all readers share: files written by
// Python, their comparison with the arrays that they were made from, and fuzzing.
package formattest

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/format/npy"
	"github.com/tomogl/tomogl/internal/testkit/oracle"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/store"
)

const prelude = `
import os, sys, warnings
import numpy as np
warnings.simplefilter('ignore')
os.chdir(sys.argv[1])
rng = np.random.default_rng(1)
TYPES = 'u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 f8'.split()

def data(shape, dtype='u2'):
    "Samples that use every byte, with runs and repeats for the codecs to find."
    dtype = np.dtype(dtype)
    n = int(np.prod(shape))
    a = rng.normal(0, 100, n) if dtype.kind == 'f' else rng.integers(0, 2**63, n)
    a[n//4:n//2] = np.resize(a[:13], n//2 - n//4)
    a[n//2:5*n//8] = a[0]
    return a.astype(dtype).reshape(shape)

def want(name, a):
    "Records that the file of this name holds the array a."
    with open(name + '.want', 'wb') as f:
        np.save(f, np.ascontiguousarray(a, a.dtype.newbyteorder('<')))

def cut(name, to, size):
    with open(name, 'rb') as f:
        content = f.read()
    with open(to, 'wb') as f:
        f.write(content[:size])
`

// Generate runs a Python script in a new folder, which it returns. The script can
// use np, rng, TYPES, data(shape, dtype), want(name, array) and cut(name, to, size).
func Generate(t testing.TB, script string) string {
	t.Helper()
	folder := t.TempDir()
	oracle.Python(t, prelude+script, folder)
	return folder
}

// Opener opens a file of one format.
type Opener func(*store.File) (*store.Array, error)

// Path is open for a path.
func (open Opener) Path(path string) (*store.Array, error) {
	file, err := store.Stat(path)
	if err != nil {
		return nil, err
	}
	return open(file)
}

// CheckAll opens each name for which the script called want, and compares it.
func CheckAll(t *testing.T, folder string, open func(path string) (*store.Array, error)) {
	t.Helper()
	wants, _ := filepath.Glob(filepath.Join(folder, "*.want"))
	if len(wants) == 0 {
		t.Fatal("the script recorded no arrays")
	}
	for _, want := range wants {
		path := strings.TrimSuffix(want, ".want")
		t.Run(filepath.Base(path), func(t *testing.T) {
			a, err := open(path)
			if err != nil {
				t.Fatal(err)
			}
			Equal(t, a, path)
		})
	}
}

// Equal checks that got is the array recorded for a path: whole, and in random boxes.
func Equal(t testing.TB, got stack.Stack, path string) {
	t.Helper()
	want, err := Opener(npy.Open).Path(path + ".want")
	if err != nil {
		t.Fatal(err)
	}
	if info := got.Info(); info.Shape != want.Shape || info.Type != want.Type {
		t.Fatalf("got %v %v, want %v %v", info.Shape, info.Type, want.Shape, want.Type)
	}
	whole := stack.Whole(want.Shape)
	all, err := want.Read(t.Context(), 0, make([]byte, store.Bytes(want.Type, want.Shape)), whole)
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for box, trial := whole, 0; trial < 12; trial++ {
		part, err := Packed(t, got, box)
		if err != nil {
			t.Fatal(err)
		}
		expected := array.New(make([]byte, len(part)), want.Type, box.Shape())
		array.Copy(expected, store.Crop(all, [3]int{box[0].Start, box[1].Start, box[2].Start}, box.Shape()))
		if !bytes.Equal(part, expected.Data) {
			t.Fatalf("the samples of the box %v differ", box)
		}
		for axis, n := range want.Shape {
			if box[axis] = whole[axis]; random.IntN(3) > 0 {
				box[axis].Start = random.IntN(n)
				box[axis].Stop = box[axis].Start + 1 + random.IntN(n-box[axis].Start)
			}
		}
	}
}

// Packed returns a box's samples in C order. It fails the test if the read writes past its buffer.
func Packed(t testing.TB, s stack.Stack, box stack.Box) ([]byte, error) {
	t.Helper()
	size := box.Len() * s.Info().Type.Size()
	buf := bytes.Repeat([]byte{0xa5}, size+64)
	view, err := s.Read(t.Context(), 0, buf, box)
	if err != nil {
		return nil, err
	}
	if bytes.Count(buf[size:], []byte{0xa5}) != 64 {
		t.Fatalf("reading the box %v wrote past its end", box)
	}
	packed := array.New(make([]byte, size), view.Type, view.Shape)
	array.Copy(packed, view)
	return packed.Data, nil
}

// CheckRefused checks that each named file fails to open or to read, with an
// error that has its name and the given words.
func CheckRefused(t *testing.T, folder string, open func(path string) (*store.Array, error), causes map[string]string) {
	t.Helper()
	for name, cause := range causes {
		t.Run(name, func(t *testing.T) {
			a, err := open(filepath.Join(folder, name))
			if err == nil {
				_, err = Packed(t, a, stack.Whole(a.Shape))
			}
			if err == nil || !strings.Contains(err.Error(), name) || !strings.Contains(strings.ReplaceAll(err.Error(), folder, ""), cause) {
				t.Fatalf("got the error %v, want one with %q and %q", err, name, cause)
			}
		})
	}
}

// Fuzz checks that no variant of a folder's small files makes open or a read panic or hang.
func Fuzz(f *testing.F, folder string, open Opener) {
	f.Helper()
	paths, _ := filepath.Glob(filepath.Join(folder, "*"))
	for _, path := range paths {
		if content, err := os.ReadFile(path); err == nil && len(content) < 20_000 && !strings.HasSuffix(path, ".want") {
			f.Add(content)
		}
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		a, err := open(store.InMemory("fuzz", bytes.NewReader(content)))
		if err != nil {
			return
		}
		var box stack.Box
		for axis, n := range a.Shape {
			box[axis] = stack.Range{Start: max(0, n-64), Stop: n}
		}
		if samples, err := Packed(t, a, box); err == nil && len(samples) == 0 {
			t.Fatalf("an array of shape %v and type %v opened", a.Shape, a.Type)
		}
	})
}
