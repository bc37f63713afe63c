package edf_test

import (
	"testing"

	"github.com/tomogl/tomogl/internal/format/edf"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
)

var open = formattest.Opener(edf.Open).Path

const sound = `
from fabio.edfimage import EdfImage
def save(name, a, **header):
    EdfImage(data=a, header=header).write(name)
    want(name, a)
def by_hand(name, a, fields):
    with open(name, 'wb') as f:
        f.write(('{\nDim_1 = %d ;\nDim_2 = %d ;\n%s\n' % (a.shape[1], a.shape[0], fields)).ljust(1022).encode() + b'}\n' + a.tobytes())
    want(name, a)
for t in TYPES:
    if t != 'f2':
        save('type-' + t, data((5, 7), t))
save('long-header', data((5, 7)), **{'motor%d' % i: 'x' * 50 for i in range(90)})
a = data((3, 5, 7))
stack = EdfImage(data=a[0])
for frame in a[1:]:
    stack.append_frame(data=frame)
stack.write('frames')
want('frames', a)
by_hand('big-endian', data((5, 7), '>u2'), 'ByteOrder = HighByteFirst ;\nDataType = UnsignedShort ;\nTitle = a } b ;')
by_hand('long', data((5, 7), 'i4'), 'DataType = SignedLong ;\nSize = 140 ;')
`

func TestReadsWhatFabioWrites(t *testing.T) {
	formattest.CheckAll(t, formattest.Generate(t, sound), open)
}

func TestRefusals(t *testing.T) {
	folder := formattest.Generate(t, sound+`
cut('frames', 'short', -1)
cut('frames', 'header', 300)
cut('frames', 'last-header', -200)
by_hand('packed', a[0], 'DataType = UnsignedShort ;\nCompression = gzip ;')
by_hand('untyped', a[0], '')
by_hand('size', a[0], 'DataType = FloatValue ;\nSize = 70 ;')
`)
	formattest.CheckRefused(t, folder, open, map[string]string{
		"short": "cut off", "header": "cut off", "last-header": "cut off", "packed": "gzip", "untyped": "DataType", "size": "70 bytes",
	})
}

func FuzzOpen(f *testing.F) { formattest.Fuzz(f, formattest.Generate(f, sound), edf.Open) }
