package vgi_test

import (
	"path/filepath"
	"testing"

	"github.com/tomogl/tomogl/internal/format/vgi"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
)

var open = formattest.Opener(vgi.Open)

// As a scanner writes it: the representation's type is not the file's, and the name is a path on its computer.
const sound = `
text = r'''{volume1}
[representation]
size = 7 5 3
datatype = unsigned integer
bitsperelement = 16
[file1]
SkipHeader = 4
FileFormat = raw
Size = 7 5 3
Name = D:\Scans\Größe 1.vol
Datatype = float
BitsPerElement = 32
{volumeprimitive1}
[geometry]
resolution = 5 5 10
unit = mm
'''
a = data((3, 5, 7), 'f4')
open('Größe 1.vol', 'wb').write(b'junk' + a.tobytes())
for encoding in 'utf-8-sig', 'utf-16', 'cp1252':
    open(encoding, 'w', encoding=encoding, newline='\r\n').write(text)
    want(encoding, a)
`

func TestReadsAScannersDescription(t *testing.T) {
	folder := formattest.Generate(t, sound)
	formattest.CheckAll(t, folder, open.Path)
	if a, err := open.Path(filepath.Join(folder, "cp1252")); err != nil || a.Voxel != [3]float64{1, 0.5, 0.5} {
		t.Errorf("got %+v, %v", a, err)
	}
}

func TestRefusals(t *testing.T) {
	folder := formattest.Generate(t, sound+`
open('alone', 'w').write(text.replace('1.vol', '2.vol'))
open('several', 'w').write(text + '[file2]\n')`)
	formattest.CheckRefused(t, folder, open.Path, map[string]string{"alone": "beside it", "several": "one raw file"})
}

func FuzzOpen(f *testing.F) { formattest.Fuzz(f, formattest.Generate(f, sound), open) }
