package tiff_test

import (
	"path/filepath"
	"testing"

	"github.com/tomogl/tomogl/internal/format/tiff"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/store"
)

var open formattest.Opener = func(file *store.File) (*store.Array, error) { return tiff.Open(file, false) }

const helpers = `
import struct, subprocess, tifffile
from PIL import Image
def save(name, a, **options):
    tifffile.imwrite(name, a, **options)
    want(name, a)
def tiffcp(name, a, *options):
    tifffile.imwrite('source', a, photometric='minisblack', metadata=None)
    subprocess.run(['tiffcp', *options, 'source', name], check=True, stderr=subprocess.DEVNULL)
    want(name, a)
def retag(name, a, options={}, **tags):
    tifffile.imwrite(name, a, **options)
    with tifffile.TiffFile(name, mode='r+b') as f:
        for tag, value in tags.items():
            f.pages[0].tags[tag].overwrite(value)
`

const sound = helpers + `
for t in TYPES:
    save('little-' + t, data((9, 11), t))
    save('big-' + t, data((2, 9, 11), t), byteorder='>', rowsperstrip=2)
    tiffcp('predictor2-' + t, data((20, 33), t), '-c', 'zip:2', '-r', '7', '-B')
for t in 'f2', 'f4', 'f8':
    tiffcp('predictor3-' + t, data((20, 33), t), '-c', 'lzw:3', '-r', '7')
    tiffcp('predictor3-tiles-' + t, data((20, 33), t), '-c', 'zstd:3', '-t', '-w', '16', '-l', '16')
for c in 'none', 'lzw', 'lzw:2', 'zip', 'packbits', 'zstd', 'zstd:2':
    n = c.replace(':', '')
    tiffcp('strips-' + n, data((2, 21, 35)), '-c', c, '-r', '4')
    tiffcp('tiles-' + n, data((2, 21, 35)), '-c', c, '-t', '-w', '16', '-l', '16', '-B', '-8')
    tiffcp('large-' + n, data((300, 400)), '-c', c, '-r', '300')
tiffcp('constant', np.full((700, 900), 7, 'u1'), '-c', 'lzw', '-r', '700')
save('bigtiff', data((5, 9, 11), 'f4'), bigtiff=True)
save('imagej', data((5, 9, 11)), imagej=True)
save('imagej-one-directory', data((5, 9, 11), 'f4'), imagej=True, truncate=True, byteorder='>')
save('truncated', data((6, 2, 9)), truncate=True)
save('three-frames', data((3, 9, 11), 'f4'))
save('four-frames-compressed', data((4, 9, 11)), compression='zlib', predictor=True, rowsperstrip=4)
save('one-row', data((6, 1, 9)))
save('one-column', data((6, 9, 1)))
a = data((2, 20, 30))
with tifffile.TiffWriter('thumbnails') as f:
    f.write(np.zeros((5, 7, 3), 'u1'), subfiletype=1, metadata=None)
    for page in a:
        f.write(page, metadata=None)
        f.write(page[::2, ::2], subfiletype=1, metadata=None)
want('thumbnails', a)
a = data((20, 30), 'u1')
Image.fromarray(a).convert('P').save('grey-palette', 'TIFF', compression='tiff_lzw')
want('grey-palette', a)
`

func TestReadsWhatOthersWrite(t *testing.T) {
	formattest.CheckAll(t, formattest.Generate(t, sound), open.Path)
}

func TestArrayWithThreeColumnsOpensOnRequest(t *testing.T) {
	folder := formattest.Generate(t, helpers+`
save('plain', data((9, 11, 3), 'f4'))
save('tiles', data((20, 35, 4)), compression='zlib', predictor=True, tile=(16, 16))
save('strips', data((9, 11, 3), 'u1'), compression='zlib', rowsperstrip=4)
`)
	formattest.CheckAll(t, folder, formattest.Opener(func(file *store.File) (*store.Array, error) { return tiff.Open(file, true) }).Path)
}

func TestRefusals(t *testing.T) {
	folder := formattest.Generate(t, helpers+`
tifffile.imwrite('rgb', data((9, 11, 3), 'u1'), photometric='rgb')
tifffile.imwrite('rgb16', data((9, 11, 3)), photometric='rgb', metadata=None)
tifffile.imwrite('planes', data((3, 9, 11), 'u1'), photometric='rgb')
tifffile.imwrite('indexed', data((9, 11), 'u1'), colormap=data((3, 256)))
tifffile.imwrite('bits', np.zeros((9, 11), bool))
tifffile.imwrite('numbers', np.zeros((9, 11), 'c8'))
tifffile.imwrite('hyperstack', data((2, 5, 2, 9, 11)), imagej=True)
tiffcp('lossy', data((16, 16), 'u1'), '-c', 'jpeg', '-r', '16')
with tifffile.TiffWriter('mixed') as f:
    for rows in 9, 9, 8:
        f.write(data((rows, 11)))
save('a', data((5, 90, 110)))
cut('a', 'short', 50000)
cut('a', 'header', 100)
save('a', data((5, 90, 110)), imagej=True, truncate=True)
cut('a', 'short-imagej', 50000)
save('a', data((90, 110)), compression='zlib')
cut('a', 'short-strip', -9)
content = bytearray(open('a', 'rb').read())
content[-20] ^= 1
open('flipped-bit', 'wb').write(content)
retag('huge', data((9, 11)), ImageWidth=2000000, ImageLength=2000000, RowsPerStrip=2000000)
retag('huge-strip', data((9, 11)), dict(compression='zlib'), ImageWidth=2000000, ImageLength=2000000, RowsPerStrip=2000000)
retag('wider', data((9, 11)), dict(compression='zlib'), ImageWidth=12)
retag('sparse', data((4, 11)), dict(compression='zlib', rowsperstrip=2), StripByteCounts=(0, 0))
save('loop', data((9, 11)))
with open('loop', 'r+b') as f:
    f.seek(8)
    f.seek(10 + 12 * struct.unpack('<H', f.read(2))[0])
    f.write(struct.pack('<I', 8))
`)
	formattest.CheckRefused(t, folder, open.Path, map[string]string{
		"rgb": "colour", "rgb16": "colour", "planes": "colour", "indexed": "colour", "bits": "1 bits", "numbers": "complex",
		"hyperstack": "axes", "lossy": "JPEG", "mixed": "(page 2) has 8 x 11", "short": "cut off", "header": "cut off",
		"short-imagej": "cut off", "short-strip": "cut off", "flipped-bit": "damaged", "huge": "7.3 TiB", "huge-strip": "7.3 TiB",
		"wider": "198 of 216 bytes", "sparse": "never written", "loop": "loops",
	})
}

func TestImageJStackPast4GiB(t *testing.T) {
	folder := formattest.Generate(t, helpers+`
stack = tifffile.memmap('big', shape=(1100, 1024, 2048), dtype='u2', imagej=True, truncate=True)  # a sparse file
stack[-1, -1, -2:] = 258, 772
stack.flush()
`)
	a, err := open.Path(filepath.Join(folder, "big"))
	if err != nil {
		t.Fatal(err)
	}
	got, err := formattest.Packed(t, a, stack.Box{{Start: 1099, Stop: 1100}, {Start: 1023, Stop: 1024}, {Start: 2046, Stop: 2048}})
	if err != nil || a.Shape[0] != 1100 || string(got) != "\x02\x01\x04\x03" {
		t.Fatal(a.Shape, got, err)
	}
}

func FuzzOpen(f *testing.F) { formattest.Fuzz(f, formattest.Generate(f, sound), open) }
