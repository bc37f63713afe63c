package input_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
)

// A small scan, with its parts recorded under the names views, flats and darks.
const scan = `
import h5py, tifffile
views, flats, darks = data((12, 5, 7)), data((6, 5, 7)), data((2, 5, 7))
want('views', views), want('flats', flats), want('darks', darks)
want('before', flats[:2]), want('after', flats[2:])
theta = np.linspace(0, 180, 12, endpoint=False)

def hdf5(name, contents):
    "A key 'path@name' is an attribute."
    with h5py.File(name, 'a') as f:
        for key, value in contents.items():
            path, _, attribute = key.partition('@')
            if attribute:
                f[path].attrs[attribute] = value
            elif value is not None:
                f[path] = value

def exchange(name, more={}, group='exchange'):
    parts = dict(data=views, data_white=flats, data_dark=darks, theta=theta)
    hdf5(name, {group + '/' + k: v for k, v in parts.items()} | more)

mixed = np.concatenate([darks, flats[:2], views[:8], flats[2:], views[8:], views[:2]])
keys = np.repeat([2, 1, 0, 1, 0, 3], [2, 2, 8, 4, 4, 2])
turn = np.full(len(keys), np.nan)
turn[keys == 0] = theta

def nxtomo(name, more={}, entry='entry'):
    parts = {'definition': 'NXtomo', 'instrument/detector/data': mixed, 'instrument/detector/image_key': keys, 'sample/rotation_angle': turn}
    hdf5(name, {entry + ('' if k[0] == '@' else '/') + k: v for k, v in (parts | more).items()})

def frames(pattern, stack, start=0, write=tifffile.imwrite):
    os.makedirs(os.path.dirname(pattern), exist_ok=True)
    for i, frame in enumerate(stack):
        write(pattern % (start + i), frame)
`

// generate runs a script after the one above, and enters its folder.
func generate(t *testing.T, script string) {
	t.Helper()
	t.Chdir(formattest.Generate(t, scan+script))
}

// expectation is what opening a name must give.
type expectation struct {
	name    string
	options input.Options

	views     string             // the recorded array; default "views"
	flats     map[float64]string // recorded arrays by their view
	darks     string
	step      float64 // between angles, in degrees; default 15
	guessed   bool
	pixelSize float64
	notes     []string // words that the notes must have
	warnings  []string // and the warnings; with none, there must be no warning
	refusal   []string // words of the error, if there must be one
}

var oneGroup = map[float64]string{-0.5: "flats"}

func check(t *testing.T, expectations ...expectation) {
	t.Helper()
	for _, e := range expectations {
		t.Run(e.name, func(t *testing.T) {
			got, err := input.Open(t.Context(), e.name, e.options)
			switch {
			case err != nil && e.refusal != nil:
				contains(t, []string{err.Error()}, e.refusal...)
			case err != nil || e.refusal != nil:
				t.Fatalf("with %+v: got the error %v, want %q", e.options, err, e.refusal)
			default:
				defer got.Close()
				e.compare(t, got)
			}
		})
	}
}

func (e expectation) compare(t *testing.T, got *input.Source) {
	t.Helper()
	if e.views == "" {
		e.views = "views"
	}
	if e.step == 0 {
		e.step = 15
	}
	formattest.Equal(t, got.Projections, e.views)
	if len(got.Flats) != len(e.flats) || (got.Darks != nil) != (e.darks != "") {
		t.Fatalf("got %d groups of flats and the darks %v; notes %q", len(got.Flats), got.Darks, got.Notes)
	}
	for _, group := range got.Flats {
		if e.flats[group.View] == "" {
			t.Fatalf("got flats at view %g", group.View)
		}
		formattest.Equal(t, group.Frames, e.flats[group.View])
	}
	if e.darks != "" {
		formattest.Equal(t, got.Darks, e.darks)
	}
	for i := range got.Projections.Info().Shape[0] {
		if want := float64(i) * e.step * math.Pi / 180; math.Abs(got.Angles[i]-want) > 1e-9 {
			t.Fatalf("angle %d is %g, want %g (from %s)", i, got.Angles[i], want, got.AngleSource)
		}
	}
	if got.AnglesGuessed != e.guessed || math.Abs(got.PixelSize-e.pixelSize) > 1e-12 || e.warnings == nil && got.Warnings != nil {
		t.Errorf("got angles from %s, the pixel size %g and the warnings %q", got.AngleSource, got.PixelSize, got.Warnings)
	}
	contains(t, slices.Concat(got.Notes, []string{got.PixelSizeSource}), e.notes...)
	contains(t, got.Warnings, e.warnings...)
}

func contains[M any](t *testing.T, messages []M, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(fmt.Sprint(messages), word) {
			t.Errorf("%v lacks %q", messages, word)
		}
	}
}

func words(list ...string) []string { return list }
