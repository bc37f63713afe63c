package input

import (
	"errors"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/format/hdf5"
	"github.com/tomogl/tomogl/internal/format/raw"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// useTable replaces the table of readers for one test, and enters a folder with some inputs.
func useTable(t *testing.T, table []reader) {
	t.Helper()
	usual := readers
	readers = table
	t.Cleanup(func() { readers = usual })
	t.Chdir(formattest.Generate(t, `
import h5py
views, flats = data((12, 5, 7)), data((3, 5, 7))
want('views', views), want('flats', flats)
for name, more in {
    'plain.h5': {},
    'dialect.h5': {'exchange/open_beam': flats},
    'helical.h5': {'exchange/open_beam': flats, 'exchange/pitch': 1},
}.items():
    with h5py.File(name, 'w') as f:
        f.update({'exchange/data': views} | more)
with h5py.File('turned.h5', 'w') as f:
    f.create_dataset('exchange/data', data=views.swapaxes(0, 1)).attrs['axes'] = 'y:theta:x'
with h5py.File('keyless.nx', 'w') as f:
    f.update({'entry/definition': 'NXtomo', 'entry/instrument/detector/data': views})
np.save('views.npy', views)
os.mkdir('frames')
for i, frame in enumerate(views):
    frame.astype('<u2').tofile('frames/p%d.u16' % i)
`))
}

func mustOpen(t *testing.T, name string, options Options) *Source {
	t.Helper()
	scan, err := Open(t.Context(), name, options)
	if err != nil {
		t.Fatal(err)
	}
	formattest.Equal(t, scan.Projections, "views")
	return scan
}

// findDialect is Data Exchange with its flats in another place, and a kind of scan that it refuses.
func findDialect(f *hdf5.File, group string) (layout, bool) {
	l, ok := findExchange(f, group)
	l.flats = first(f, group, "open_beam")
	l.complete = func(_ *opener, s *parts) {
		if f.Has(path.Join(group, "pitch")) {
			s.instrument = func() error { return errors.New("it is helical") }
		}
	}
	return l, ok && l.flats != ""
}

func TestALayoutIsOneRow(t *testing.T) {
	useTable(t, slices.Insert(slices.Clone(readers), 0, reader{name: "dialect", find: inGroups(findDialect)}))

	for _, name := range []string{"dialect.h5", "dialect.h5:/exchange", "dialect.h5:/exchange/data"} {
		scan := mustOpen(t, name, Options{})
		if scan.Layout != "dialect" || len(scan.Flats) != 1 {
			t.Fatalf("%s is read as %s, with %d groups of flats", name, scan.Layout, len(scan.Flats))
		}
		formattest.Equal(t, scan.Flats[0].Frames, "flats")
	}
	if got := mustOpen(t, "plain.h5", Options{}).Layout; got != "Data Exchange" {
		t.Errorf("a file without the dialect is read as %s", got)
	}
	_, err := Open(t.Context(), "helical.h5", Options{})
	if err == nil || !strings.Contains(err.Error(), "helical") {
		t.Errorf("the reader's refusal gives %v", err)
	}
	lent := mustOpen(t, "views.npy", Options{Flats: "helical.h5"})
	formattest.Equal(t, lent.Flats[0].Frames, "flats")
}

func TestAFormatIsOneRow(t *testing.T) {
	const frameBytes = 5 * 7 * 2
	useTable(t, append(slices.Clone(readers), reader{name: "camera's frame", format: &format{
		name: "U16", endings: []string{".u16"}, asFrames: true,
		matches: func(s sample) bool { return s.named && s.file.Size == frameBytes },
		array:   func(_ *opener, t *target) (*store.Array, error) { return raw.Open(t.file, "5,7", "uint16") },
	}}))

	scan := mustOpen(t, "frames", Options{Darks: "frames/p0.u16"})
	if got := scan.Darks.Info().Shape; got != [3]int{1, 5, 7} {
		t.Errorf("the dark has the shape %v", got)
	}
	volume, err := OpenVolume(t.Context(), "frames/*.u16", Options{})
	if err != nil {
		t.Fatal(err)
	}
	formattest.Equal(t, volume, "views")
}

func TestNothingIsDecidedByAReadersName(t *testing.T) {
	table := slices.Clone(readers)
	for i := range table {
		table[i].name = "array"
	}
	useTable(t, table)

	for name, guessed := range map[string]bool{"views.npy": true, "turned.h5": false, "keyless.nx": false} {
		scan := mustOpen(t, name, Options{})
		if scan.AxesGuessed != guessed || (len(scan.Warnings) == 1) != (name == "keyless.nx") {
			t.Errorf("%s: AxesGuessed is %v, and the warnings are %q", name, scan.AxesGuessed, scan.Warnings)
		}
	}
	if mustOpen(t, "views.npy", Options{Axes: "angle,row,column"}).AxesGuessed {
		t.Error("axes that were given count as guessed")
	}
}
