package mat_test

import (
	"testing"

	"github.com/tomogl/tomogl/internal/format/mat"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// open returns a file's last variable.
var open formattest.Opener = func(file *store.File) (*store.Array, error) {
	variables, err := mat.Variables(file)
	if err != nil {
		return nil, err
	}
	if variables == nil {
		return nil, file.Errorf("it is empty")
	}
	return variables[len(variables)-1].Array()
}

const sound = `
import struct
from scipy.io import savemat, loadmat
from scipy.sparse import eye
others = dict(text='words', cell=np.array([1, 'a'], object), sparse=eye(3), none=np.zeros((0, 0)), wave=np.array([1j]))
def save(name, a, wrap=lambda a: a):
    for compressed in False, True:
        savemat(f'{name}-{compressed}', others | {'a': wrap(a)}, appendmat=False, do_compression=compressed)
        want(f'{name}-{compressed}', a)
for t in 'u1 i1 u2 i2 u4 i4 u8 i8 f4 f8'.split():
    save(t, data((3, 5, 7), t))
save('image', data((5, 7)))
save('tiny', data((2, 2), 'u1'))
save('squeezed', data((3, 5, 7)), lambda a: a[:, None])
save('field', data((5, 7)), lambda a: others | {'inner': {'first': 1, 'sinogram': a}})

# MATLAB stores doubles in a narrower type where it can. This file is big-endian too.
a = data((4, 6))
def element(kind, content):
    return struct.pack('>II', kind, len(content)) + content + bytes(-len(content) % 8)
with open('narrowed', 'wb') as f:
    f.write(b'MATLAB 5.0 MAT-file'.ljust(124) + b'\1\0MI' + element(14, element(6, struct.pack('>II', 6, 0)) +
        element(5, struct.pack('>II', 4, 6)) + element(1, b'a') + element(4, a.astype('>u2').tobytes('F'))))
assert (loadmat('narrowed', appendmat=False)['a'] == a).all()
want('narrowed', a)
`

func TestReadsWhatSciPyWrites(t *testing.T) {
	formattest.CheckAll(t, formattest.Generate(t, sound), open.Path)
}

func TestRefusals(t *testing.T) {
	folder := formattest.Generate(t, sound+`
for name, value in others.items():
    savemat(name, {'a': value}, appendmat=False)
savemat('four', {'a': data((2, 2, 2, 2))}, appendmat=False)
cut('f4-False', 'short', -9), cut('f4-True', 'short-compressed', -9)
def patch(name, to, at, value):
    content = bytearray(open(name, 'rb').read())
    content[at] ^= value
    open(to, 'wb').write(content)
patch('f4-True', 'checksum', -1, 1), patch('narrowed', 'shape', 161, 1)
`)
	formattest.CheckRefused(t, folder, open.Path, map[string]string{
		"text": "real numbers", "cell": "real numbers", "sparse": "real numbers", "wave": "complex",
		"none": "no samples", "four": "4 axes", "short": "cut off", "short-compressed": "cut off",
		"checksum": "damaged", "shape": "shape says",
	})
}

func FuzzOpen(f *testing.F) { formattest.Fuzz(f, formattest.Generate(f, sound), open) }
