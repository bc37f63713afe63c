package input_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
)

const describing = halves + `
def text(name, content):
    with open(name, 'w', newline='\r\n') as f:
        f.write(content)
`

func TestESRFFolders(t *testing.T) {
	generate(t, describing+`
from fabio.edfimage import EdfImage
def edf(name, frame):
    EdfImage(data=frame).write(name)
for folder in 'whole', 'lost':
    frames(folder + '/s_%04d.edf', np.concatenate([views, views[:3]]), write=edf)
    text(folder + '/s_.info', 'Energy= 19\nDistance= 50\nTOMO_N=   12\nDARK_N= 4\nScanRange= 360\nPixelSize= 0,65\n')
    edf(folder + '/darkend0000.edf', darks[0])
edf('whole/dark.edf', darks[1]), want('dark', darks[1:]), want('quarter', darks[:1] / 4)
os.remove('lost/s_0002.edf')
`)
	for _, name := range words("whole", "whole/s_.info", "whole/*.edf") {
		check(t, expectation{name: name, darks: "dark", step: 30, pixelSize: 0.65e-4, notes: words("left out 3 frame")})
	}
	lost := open(t, "lost", flags{})
	near(t, "the scan", append(degrees(lost)[:4], lost.Energy, lost.Distance), 0, 30, 90, 120, 19, 5)
	contains(t, lost.Warnings, "only 11")
	formattest.Equal(t, lost.Darks, "quarter")
	near(t, "the closing frame", degrees(open(t, "whole", flags{Angles: "0:360", Endpoint: true}))[11:], 330, 360)
}

func TestTOMCATFolders(t *testing.T) {
	generate(t, describing+`
counts = 'Number of projections        : 12\nNumber of darks  : 2\nNumber of flats : 3\nNumber of inter-flats : 0\n'
more = 'Actual pixel size [um]  : 0.325\nRot Y min position  [deg] : 0.0\nRot Y max position  [deg] : %g\n'
series = np.concatenate([darks, flats[:3], views, flats[3:]])
for folder, stack, log in (('bare', series, counts), ('scan/tif', series, counts + more % 165),
        ('open', series, counts + more % 180 + 'Angular step [deg] : 15.000'), ('once', series[:-3], counts),
        ('short', series[:-5], counts), ('other', views, 'Number of projections : 5')):
    frames(folder + '/s%04d.tif', stack, 1), text(folder + '/s.log', log)
np.savetxt('keys.txt', [2] * 2 + [1] * 3 + [0] * 12 + [3] * 3)
`)
	for _, name := range words("bare", "bare/s.log", "bare/*.tif") {
		check(t, expectation{name: name, flats: bothEnds, darks: "darks", guessed: true})
	}
	start := map[float64]string{-0.5: "start"}
	check(t,
		expectation{name: "scan", flats: bothEnds, darks: "darks", pixelSize: 0.325e-4},
		expectation{name: "open", flats: bothEnds, darks: "darks", pixelSize: 0.325e-4},
		expectation{name: "once", flats: start, darks: "darks", guessed: true},
		expectation{name: "bare", options: flags{Keys: "keys.txt"}, flats: start, darks: "darks", guessed: true},
		expectation{name: "short", refusal: words("s.log", "15 frames", "--keys")},
		expectation{name: "other", guessed: true},
	)
}

func TestALSAndIMBLFolders(t *testing.T) {
	generate(t, describing+`
for folder in 'bare', 'described', 'short':
    frames(folder + '/rod_0000_%04d.tif', views), frames(folder + '/roddrk_%04d_0011.tif', darks)
    frames(folder + '/rodbak_%04d_0000.tif', flats[:3]), frames(folder + '/rodbak_%04d_0011.tif', flats[3:])
text('described/rod.sct', '-nangles 12\n-arange 330.0\n-pxsize 0.0013\n-senergy 25000.0\n')
text('short/rod.sct', '-nangles 13\n-arange 180\n')
frames('imbl/SAMPLE_T_%04d.tif', views), frames('imbl/DF__BEFORE_%02d.tif', darks)
frames('imbl/BG__BEFORE_%02d.tif', flats[:3]), frames('imbl/BG__AFTER_%02d.tif', flats[3:])
`)
	check(t,
		expectation{name: "bare", flats: bothEnds, darks: "darks", step: 180.0 / 11},
		expectation{name: "described", flats: bothEnds, darks: "darks", step: 30, pixelSize: 1.3e-4},
		expectation{name: "short", refusal: words("13 views", "--angles")},
		expectation{name: "imbl", flats: bothEnds, darks: "darks", guessed: true},
	)
}

func TestNeutronFolders(t *testing.T) {
	generate(t, describing+`
os.mkdir('ornl')
for i, view in enumerate(views):
    tifffile.imwrite('ornl/20200101_rod_2_0010_%03d_%03d_%04d.tiff' % (*divmod(i * 137508 % 360000, 1000), i + 1), view)
for part, stack in dict(Tomo=views, Flat_Before=flats[:3], Flat_After=flats[3:], Dark_Before=darks).items():
    frames(f'imat/{part}/rod_{part}_%06d.tif', stack)
frames('imat/180deg/rod_180deg_%06d.tif', views[:1])
text('imat/rod_log.txt', ''.join(f'Mon Jan 06   Projection:  {i}  angle: {30. * i}\n' for i in range(12)))
text('imat/Flat_Before_log.txt', 'Mon Jan 06 09:00:00 2020   Radiography:  0   Monitor 3 before:  10\n')
`)
	for _, name := range words("ornl", "ornl/*.tiff") {
		scan := open(t, name, flags{})
		formattest.Equal(t, scan.Projections, "views")
		near(t, name, degrees(scan)[:4], 0, 137.508, 275.016, 52.524)
	}
	check(t, expectation{name: "imat", flats: bothEnds, darks: "darks", step: 30, notes: words("only for alignment")})
}

func TestBracketsInPatterns(t *testing.T) {
	generate(t, `
frames('run [1]/p%d.tif', views), frames('run 1/p%d.tif', flats), frames('plain/a [b]_%d.tif', views)
`)
	for _, name := range words("run [1]/*.tif", "./run [1]/p[0-9]*.tif", "plain/a [b]_*.tif") {
		check(t, expectation{name: name, guessed: true})
	}
}

func TestTiltSeriesOfSerialEM(t *testing.T) {
	generate(t, describing+`
import mrcfile, os
os.mkdir('alone')
for name, labels in {'a.mrc': [], 'alone/a.mrc': [], 'raw.mrc': ['  Tilt axis angle = 85.3, binning = 1'],
        'aligned.mrc': ['  Tilt axis angle = 85.3', 'NEWSTACK: Images copied, transformed']}.items():
    with mrcfile.new(name, views) as f:
        f.header.label[1:1 + len(labels)] = labels
    text(name + '.mdoc', ''.join(f'[ZValue = {i}]\nTiltAngle = {-3 * i}\nMagnification = 100\n\n' for i in range(12)))
`)
	check(t,
		expectation{name: "a.mrc", step: -3},
		expectation{name: "alone", step: -3},
		expectation{name: "aligned.mrc", step: -3},
		expectation{name: "raw.mrc", step: -3, warnings: words("85.3 degrees")},
	)
}

func TestMATLABFiles(t *testing.T) {
	generate(t, `
from scipy.io import savemat
savemat('one.mat', {'views': views, 'about': 'text'})
savemat('all.mat', {'scan': {'views': views, 'theta': 2 * theta}, 'flat': flats, 'dark': darks}, do_compression=True)
with h5py.File('new.mat', 'w', userblock_size=512) as f:
    f['views'], f['theta'] = views.T, 2 * theta[:, None]
    f['views'].attrs['MATLAB_class'] = np.bytes_('uint16')
with open('new.mat', 'r+b') as f:
    f.write(b'MATLAB 7.3 MAT-file'.ljust(124) + b'\0\2IM')
`)
	check(t,
		expectation{name: "one.mat", guessed: true},
		expectation{name: "one.mat:/views", options: flags{Angles: "all.mat"}, step: 30},
		expectation{name: "one.mat:/about", refusal: words("real numbers")},
		expectation{name: "all.mat", refusal: words("FILE:/name", "/scan/views  12 x 5 x 7 uint16")},
		expectation{name: "all.mat:/scan", refusal: words("has no array /scan", "/scan/views")},
		expectation{name: "all.mat:/scan/views", step: 30, warnings: words("--flats all.mat:/flat")},
		expectation{
			name: "all.mat:/scan/views", options: flags{Angles: "/scan/theta", Flats: "all.mat:/flat", Darks: "/dark"},
			flats: oneGroup, darks: "darks", step: 30,
		},
		expectation{name: "new.mat:/views", options: flags{Angles: "/theta"}, step: 30},
	)
}

func TestZeissFiles(t *testing.T) {
	generate(t, formattest.Zeiss+`
want('flat', flats[:1].astype('f4'))
I, R, M = 'ImageInfo/', 'ReferenceData/', 'MultiReferenceData/'
scan = {I + 'Angles': list(theta), I + 'PixelSize': 2.5, I + 'ExpTimes': [2] * 12, I + 'XrayGeometry': 2,
    I + 'StoRADistance': [-20] * 12, I + 'DtoRADistance': [60] * 12}
reference = {R + 'Image': flats[0].astype('f4'), R + 'DataType': 10, R + 'ExpTime': 0.5}
def dates(seconds):
    return np.array(['01/31/2020 10:00:%02d.250' % s for s in seconds], 'S40')
txrm('lenses.txrm', views, scan)
txrm('cone.txrm', views, scan | reference | {I + 'XrayGeometry': 1})
txrm('several.txrm', views, scan | {M + 'Image%d' % (i + 1): flat for i, flat in enumerate(flats)} |
    {M + 'DataType': 5, M + I + 'Date': dates([0, 1, 22, 23, 24, 25]), I + 'Date': dates(np.r_[10:18, 30:34])})
txrm('shifted.txrm', views, scan | {'Alignment/X-Shifts': [-4, 4] * 6, 'ReconSettings/BeamHardening': 0.05})
txrm('moving.txrm', views, scan | {I + 'XrayGeometry': 1, I + 'StoRADistance': list(range(20, 32))})
txrm('volume.txm', views, {I + 'AcquisitionMode': 10})
txrm('flats.xrm', flats, {I + 'AcquisitionMode': 2})
`)
	const pixel = 2.5e-4
	flat := map[float64]string{-0.5: "flat"}
	check(t,
		expectation{name: "lenses.txrm", pixelSize: pixel},
		expectation{name: "lenses.txrm", options: flags{Flats: "flats.xrm"}, flats: oneGroup, pixelSize: pixel},
		expectation{name: "lenses.txrm", options: flags{Flats: "cone.txrm"}, flats: flat, pixelSize: pixel},
		expectation{name: "cone.txrm", flats: flat, step: -15, pixelSize: pixel},
		expectation{name: "several.txrm", flats: withinScan, pixelSize: pixel},
		expectation{name: "shifted.txrm", pixelSize: pixel, warnings: words("up to 8 pixels", "beam hardening")},
		expectation{name: "moving.txrm", refusal: words("moves its source")},
		expectation{name: "volume.txm", refusal: words("AcquisitionMode 10")},
	)
	scan := open(t, "cone.txrm", flags{})
	cone := scan.Scanner
	near(t, "the cone", append(gains(scan), cone.SourceAxis, cone.SourceDetector, cone.PixelSize), 4, 2, 8, 1e-3)
	if lenses := open(t, "lenses.txrm", flags{}); lenses.Scanner != nil || !lenses.Counts {
		t.Errorf("got %+v", lenses)
	}
}

// FuzzDescriptions puts one text beside some frames, under the name of each facility's description in turn.
func FuzzDescriptions(f *testing.F) {
	folder := formattest.Generate(f, `
from fabio.edfimage import EdfImage
for i, frame in enumerate(data((4, 2, 3))):
    EdfImage(data=frame).write('s_%d.edf' % i)
`)
	f.Add("TOMO_N= 3\nScanRange= 180\nPixelSize= 2\nDARK_N= 2")
	f.Add("Number of projections : 2\nNumber of darks : 1\nNumber of flats : 1\nRot Y max position [deg] : 180")
	f.Add("-nangles 4\n-arange 180\n-pxsize 0.001\n-senergy 25000")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range words("s_.info", "s_.log", "s_.sct") {
			path := filepath.Join(folder, name)
			if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
			scan, err := input.Open(t.Context(), folder, flags{})
			if err == nil && (len(scan.Angles) != scan.Projections.Info().Shape[0] || !(scan.PixelSize >= 0)) {
				t.Errorf("got %+v", scan)
			}
			if err := os.Remove(path); err != nil {
				t.Fatal(err)
			}
		}
	})
}
