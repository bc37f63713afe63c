package input_test

import "testing"

func TestOrderAndStrays(t *testing.T) {
	generate(t, `
frames('strays/p%d.tif', views, 1)
tifffile.imwrite('strays/p_180deg.tif', views[0])
for name in 'Thumbs.db', '._p1.tif':
    open('strays/' + name, 'w').write('junk')
frames('gap/p%d.tif', views[:5], 1), frames('gap/p%d.tif', views[5:], 7)
frames('tens/p%d0.tif', views)
frames('[odd] name/p%d.tif', views)
for folder in 'angled', 'signed', 'dated':
    os.mkdir(folder)
for i, view in enumerate(views):
    tifffile.imwrite('angled/20240101_%03d_%03d_%d.tif' % (i * 137 % 360, i * 508 % 1000, i), view)
    tifffile.imwrite('signed/tilt_%g.tif' % (i * 7.5 - 40), view)
    tifffile.imwrite('dated/scan-7-%d.tif' % i, view)
frames('two/a_%d.tif', views), frames('two/b_%d.tif', views)
frames('twins/scan1_%d.tif', views[:6]), frames('twins/scan2_%d.tif', views[6:])
frames('size/p%d.tif', views), tifffile.imwrite('size/p0.tif', views[0, :4])
frames('type/p%d.tif', views), tifffile.imwrite('type/p5.tif', views[0].astype('f4'))
frames('cut/p%d.tif', views), cut('cut/p7.tif', 'cut/p7.tif', -1)
frames('again/p%d.tif', views), frames('again/slices/slice_%d.tif', data((40, 7, 7)))
os.mkdir('nothing'), exchange('nothing/scan.h5')
`)
	check(t,
		expectation{name: "strays", guessed: true, warnings: words("p_180deg.tif", "Thumbs.db", "._p1.tif")},
		expectation{name: "strays/p*.tif", guessed: true, warnings: words("p_180deg.tif")},
		expectation{name: "strays/*", guessed: true, warnings: words("p_180deg.tif", "Thumbs.db", "._p1.tif")},
		expectation{name: "gap", guessed: true, warnings: words("gap", "missing 6")},
		expectation{name: "tens/", guessed: true},
		expectation{name: "[odd] name", guessed: true},
		expectation{name: "angled", guessed: true},
		expectation{name: "signed", guessed: true},
		expectation{name: "dated", guessed: true},
		expectation{name: "again", guessed: true, warnings: words("slice_0.tif")},
		expectation{name: "two", refusal: words("several series", "'two/a_*.tif'")},
		expectation{name: "two/b_*", guessed: true},
		expectation{name: "twins", refusal: words("several scans")},
		expectation{name: "twins/scan*_*.tif", guessed: true, warnings: words("all their numbers")},
		expectation{name: "size", refusal: words("p0.tif has 4 x 7", "5 x 7")},
		expectation{name: "type", refusal: words("p5.tif", "float32")},
		expectation{name: "cut", refusal: words("p7.tif is cut off")},
		expectation{name: "nothing", refusal: words("scan.h5")},
	)
}

func TestFlatsAndDarksByName(t *testing.T) {
	generate(t, `
from fabio.edfimage import EdfImage
def folder(name, view, flat, dark):
    frames(name + '/' + view, views), frames(name + '/' + flat, flats), frames(name + '/' + dark, darks)
folder('plain', 'proj_%04d.tif', 'flat_%04d.tif', 'dark_%04d.tif')
folder('zeiss', 'scan_%06d.tif', 'io%06d.tif', 'di%06d.tif')
folder('neutrons', 'raw/s_%d.tif', 'OB/s_%d.tif', 'DC/s_%d.tif')
folder('camel', 'Img%d.TIF', 'ImgOpenBeam%d.TIF', 'ImgDarkField%d.TIF')
folder('sample', 'dark_white_oak_%d.tif', 'dark_white_oak_white_%d.tif', 'dark_white_oak_dark_%d.tif')
os.mkdir('stacks')
for name, a in ('scan', views), ('flat', flats), ('dark', darks):
    tifffile.imwrite('stacks/' + name + '.tif', a)
frames('one-stack/flat%d.tif', data((20, 5, 7))), tifffile.imwrite('one-stack/scan.tif', views)
def groups(name, view, before, after, first=0, last=0, **options):
    frames(name + '/' + view, views, first, **options)
    frames(name + '/' + before, flats[:2], **options), frames(name + '/' + after, flats[2:], last, **options)
groups('words', 'p%d.tif', 'flat_before_%d.tif', 'flat_after_%d.tif')
groups('ufo', 'radios/f%d.tif', 'flats/f%d.tif', 'flats2/f%d.tif')
groups('counter', 'tomo_%d.tif', 'flat_%d.tif', 'flat_%d.tif', 2, 14)
groups('esrf', 'bone_%04d.edf', 'ref%04d_0000.edf', 'ref%04d_0012.edf', write=lambda n, f: EdfImage(data=f).write(n))
frames('between/tomo_%d.tif', views[:8], 2), frames('between/tomo_%d.tif', views[8:], 14)
frames('between/flat_%d.tif', flats[:2]), frames('between/flat_%d.tif', flats[2:], 10)
frames('angles/p%d.tif', views), np.savetxt('angles/angles.txt', 2 * theta)
frames('odd/p%d.tif', views), frames('odd/flat%d.tif', flats[:, :, :6])
`)
	for _, name := range words("plain", "plain/*.tif", "zeiss", "neutrons", "camel", "sample", "stacks") {
		check(t, expectation{name: name, flats: oneGroup, darks: "darks", guessed: true, notes: words("the flats are", "the darks are")})
	}
	ends := map[float64]string{-0.5: "before", 11.5: "after"}
	for _, name := range words("words", "ufo", "counter", "esrf") {
		check(t, expectation{name: name, flats: ends, guessed: true})
	}
	check(t,
		expectation{name: "between", flats: map[float64]string{-0.5: "before", 7.5: "after"}, guessed: true},
		expectation{name: "plain/proj_*", options: flags{Flats: "plain", Darks: "neutrons/DC"}, flats: oneGroup, darks: "darks", guessed: true},
		expectation{name: "plain", options: flags{Flats: "words/flat*", Darks: "none"}, flats: ends, guessed: true},
		expectation{name: "one-stack", options: flags{Flats: "none"}, guessed: true},
		expectation{name: "angles", step: 30},
		expectation{name: "angles", options: flags{Angles: "0:180"}},
		expectation{name: "odd", refusal: words("flat0.tif", "6 x 5 x 6", "5 x 7")},
	)
}

func TestSeveralScansAreListedWhateverTheirLayouts(t *testing.T) {
	generate(t, `
exchange('both.h5'), nxtomo('both.h5')
frames('lab/p%d.tif', views), frames('hidden/p%d.tif', views)
for name in 'lab/a.log', 'lab/a2.log', 'lab/b.xtekct', 'hidden/._b.xtekct':
    open(name, 'w').write('[System]\nScanner=SkyScan1272')
`)
	check(t,
		expectation{name: "both.h5", refusal: words("2 scans", "both.h5:/entry  (NXtomo", "/exchange  (Data Exchange")},
		expectation{name: "lab", refusal: words("3 scans", "a.log  (SkyScan", "a2.log", "b.xtekct  (Nikon")},
		expectation{name: "hidden", guessed: true},
	)
}
