package metaimage_test

import (
	"path/filepath"
	"testing"

	"github.com/tomogl/tomogl/internal/format/metaimage"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
	"github.com/tomogl/tomogl/internal/volume/store"
)

func samples(file *store.File) (*store.Array, error) {
	image, err := metaimage.Open(file)
	return image.Array, err
}

const sound = `
import zlib
def save(name, a, kind='MET_FLOAT', more='', pack=bytes, apart=None, end='\n'):
    head = 'ObjectType = Image\nNDims = %d\n%sDimSize = %s\nElementType = %s\nElementDataFile = %s\n' % (
        a.ndim, more, ' '.join(map(str, a.shape[::-1])), kind, apart or 'LOCAL')
    open(name, 'wb').write(head.replace('\n', end).encode())
    open(apart or name, 'ab').write(pack(a.tobytes()))
    want(name, a)
a = data((3, 5, 7), 'f4')
save('placed', a, more='TransformMatrix = 0 1 0 -1 0 0 0 0 1\nOffset = -3 4.5 0\nElementSpacing = 0.5 0.25 1\n')
save('image', data((5, 7), 'i2'), 'MET_SHORT', end='\r\n')
save('packed', data((3, 5, 7), '>u2'), 'MET_USHORT', 'BinaryDataByteOrderMSB = True\nCompressedData = True\n', zlib.compress)
os.mkdir('data')
save('apart', a, apart='data/a b.raw')
save('behind', a, more='HeaderSize = -1\n', pack=lambda b: b'junk' + b, apart='data/b.raw')
`

func TestReadsSamplesAndTheirPlaces(t *testing.T) {
	folder := formattest.Generate(t, sound)
	formattest.CheckAll(t, folder, formattest.Opener(samples).Path)
	file, _ := store.Stat(filepath.Join(folder, "placed"))
	m, err := metaimage.Open(file)
	if err != nil || m.Spacing != [3]float64{0.5, 0.25, 1} || m.Offset != [3]float64{-3, 4.5, 0} || m.Direction[1] != [3]float64{-1, 0, 0} {
		t.Errorf("got %+v, %v", m, err)
	}
}

func TestRefusals(t *testing.T) {
	folder := formattest.Generate(t, sound+`
cut('placed', 'short', -1)
cut('placed', 'header', 60)
cut('packed', 'stream', -9)
save('colour', a, more='ElementNumberOfChannels = 3\n')
save('spacing', a, more='ElementSpacing = 1 1\n')
save('lost', a, apart='gone.raw'), os.remove('gone.raw')
`)
	formattest.CheckRefused(t, folder, formattest.Opener(samples).Path, map[string]string{
		"short": "cut off", "header": "cut off", "stream": "cut off", "colour": "channels", "spacing": "3 numbers", "lost": "gone.raw",
	})
}

func FuzzOpen(f *testing.F) { formattest.Fuzz(f, formattest.Generate(f, sound), samples) }
