package hdf5_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/format/hdf5"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

const smallFiles = helpers + `
a = data((4, 2, 8))
source = save('source', a)
for version in 'earliest', 'latest':
    with h5py.File(version, 'w', libver=version) as f:
        f.create_dataset('plain', data=a).attrs['units'] = 'counts'
        f.create_dataset('gzip', data=a, chunks=(1, 2, 8), compression='gzip')
        f.create_dataset('scaled', data=a, chunks=(1, 2, 8), scaleoffset=0)
        f['linked'] = h5py.ExternalLink('source', 'data')
        layout = VirtualLayout(a.shape, a.dtype)
        layout[:2], layout[2:] = source[:2], source[2:]
        f.create_virtual_dataset('virtual', layout)
`

// readAll reads all that a file offers, and returns the damage at which the library gave out.
func readAll(t *testing.T, path string) error {
	t.Helper()
	f, err := hdf5.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	for _, entry := range f.Walk() {
		f.Attribute(entry.Paths[0], "units")
		a, err := f.Array(entry.Paths[0])
		if err == nil && slices.Max(a.Shape[:]) < 100 && slices.Max(a.Chunk[:]) < 100 {
			_, _ = formattest.Packed(t, a, stack.Whole(a.Shape)) // it need only return
		}
	}
	return f.Err()
}

func TestRandomDamageNeverEndsTheProcess(t *testing.T) {
	folder := formattest.Generate(t, smallFiles)
	random, path := rand.New(rand.NewPCG(1, 2)), filepath.Join(folder, "damaged")
	for _, version := range []string{"earliest", "latest"} {
		sound, err := os.ReadFile(filepath.Join(folder, version))
		if err != nil {
			t.Fatal(err)
		}
		for range 150 {
			content := slices.Clone(sound)
			for range 3 {
				content[random.IntN(len(content))] = byte(random.Uint32())
			}
			if err := os.WriteFile(path, content, 0o600); err != nil {
				t.Fatal(err)
			}
			if err := readAll(t, path); err != nil && !strings.Contains(err.Error(), folder) {
				t.Errorf("the error names no file: %v", err)
			}
		}
		if err := readAll(t, filepath.Join(folder, version)); err != nil {
			t.Errorf("the sound file is misjudged: %v", err)
		}
	}
}

// Up to 1.14 the library never leaves a global heap whose free space has the size 0. Later ones find nothing there.
func TestEndlessLoopIsAnErrorThatStays(t *testing.T) {
	path := filepath.Join(formattest.Generate(t, helpers+`
save('loop', data((2, 2)))
with h5py.File('loop', 'r+') as f:
    f['data'].attrs['units'] = 'degrees'
`), "loop")
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	clear(content[bytes.Index(content, []byte("degrees"))+8:][:16])
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := hdf5.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	f.Attribute("/data", "units")
	if f.Err() == nil {
		t.Skip("this version of the library does not loop")
	}
	if _, err := f.Array("/data"); err == nil || !strings.Contains(err.Error(), "loop is damaged") {
		t.Errorf("got the error %v", err)
	}
}

func TestEveryFileOnTheWayIsReached(t *testing.T) {
	folder := formattest.Generate(t, helpers+`
a = data((2, 3, 4))
save('end', a)
link('link', h5py.ExternalLink('end', 'data'))
virtual('virtual', a, (S[:], VirtualSource('link', 'data', a.shape)))
link('second', h5py.ExternalLink('virtual', 'data'))
link('master', h5py.ExternalLink('second', 'data'))
`)
	for name, read := range map[string]func(*hdf5.File){
		"array": func(f *hdf5.File) { _, _ = f.Array("/data") }, "value": func(f *hdf5.File) { f.Value("/data") },
	} {
		f, err := hdf5.Open(filepath.Join(folder, "master"))
		if err != nil {
			t.Fatal(err)
		}
		read(f)
		f.Close()
		for _, file := range []string{"second", "virtual", "link", "end"} {
			if !slices.Contains(f.Reached(), filepath.Join(folder, file)) {
				t.Errorf("%s: %s is not among %v", name, file, f.Reached())
			}
		}
	}
}

func TestMappingForEachFrame(t *testing.T) {
	formattest.CheckAll(t, formattest.Generate(t, helpers+`
a, order = data((200, 2, 3)), rng.permutation(200)
whole = save('whole', a)
virtual('shuffled', a[order], *[(int(i), whole[int(order[i])]) for i in rng.permutation(200)])
overlaid = a.copy()
overlaid[30:70] = a[:40]
virtual('overlaid', overlaid, (S[:], whole), (S[30:70], whole[:40]))
`), open)
}
