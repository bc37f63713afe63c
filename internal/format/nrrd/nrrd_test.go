package nrrd_test

import (
	"path/filepath"
	"testing"

	"github.com/tomogl/tomogl/internal/format/nrrd"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
)

var open = formattest.Opener(nrrd.Open)

const sound = `
import gzip
def save(name, a, kind='float', more='endian: little\nencoding: raw\n', pack=bytes, apart=None, end='\n'):
    head = 'NRRD0004\n# a remark: this\ntype: %s\ndimension: %d\nsizes: %s\n%s' % (kind, a.ndim, ' '.join(map(str, a.shape[::-1])), more)
    open(name, 'wb').write((head + ('data file: %s\n' % apart if apart else '\n')).replace('\n', end).encode())
    open(apart or name, 'ab').write(pack(a.tobytes()))
    want(name, a)
a = data((3, 5, 7), 'f4')
save('turned', a, more='endian: little\nencoding: raw\nspace directions: (0,2,0) (-3, 0, 4) (0,0,1)\nspace units: "cm" "cm" "cm"\n')
save('packed', data((5, 7), '>u2'), 'unsigned short', 'endian: big\nencoding: gzip\n', gzip.compress, end='\r\n')
save('apart', a, more='endian: little\nencoding: raw\nbyte skip: -1\n', pack=lambda b: b'junk' + b, apart='a b.raw')
`

func TestReadsSamplesAndTheirSpacing(t *testing.T) {
	folder := formattest.Generate(t, sound)
	formattest.CheckAll(t, folder, open.Path)
	if a, err := open.Path(filepath.Join(folder, "turned")); err != nil || a.Voxel != [3]float64{1, 5, 2} {
		t.Errorf("got %+v, %v", a, err)
	}
}

func TestRefusals(t *testing.T) {
	folder := formattest.Generate(t, sound+`
cut('turned', 'short', -1)
save('text', a, more='encoding: ascii\n')
save('orderless', a, more='encoding: raw\n')
save('colour', a, more='endian: little\nencoding: raw\nkinds: RGB-color domain domain\n')`)
	formattest.CheckRefused(t, folder, open.Path, map[string]string{"short": "cut off", "text": "raw or gzip", "orderless": "byte order", "colour": "channels"})
}

func FuzzOpen(f *testing.F) { formattest.Fuzz(f, formattest.Generate(f, sound), open) }
