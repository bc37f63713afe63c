package hdf5_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/format/hdf5"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
	"github.com/tomogl/tomogl/internal/testkit/oracle"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/store"
)

func openAt(path, object string) (*store.Array, error) {
	f, err := hdf5.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Array(object)
}

func open(path string) (*store.Array, error) { return openAt(path, "/data") }

const helpers = `
import h5py
from h5py import VirtualLayout, VirtualSource
def save(name, a, file={}, **options):
    with h5py.File(name, 'w', **file) as f:
        f.create_dataset('data', data=a, **options)
    want(name, a.squeeze() if a.ndim > 3 else a)
    return VirtualSource(name, 'data', a.shape)
def link(name, target):
    with h5py.File(name, 'w') as f:
        f['data'] = target
def virtual(name, a, *mappings):
    layout = VirtualLayout(a.shape, a.dtype)
    for index, source in mappings:
        layout[index] = source
    with h5py.File(name, 'w', libver='latest') as f:
        f.create_virtual_dataset('data', layout)
    want(name, a)
S = np.s_
`

func TestReadsWhatH5pyWrites(t *testing.T) {
	formattest.CheckAll(t, formattest.Generate(t, helpers+`
for t in TYPES:
    save('contiguous-' + t, data((3, 5, 7), t))
    save('gzip-big-' + t, data((3, 9, 11), '>' + t), chunks=(2, 4, 5), compression='gzip', shuffle=True, fletcher32=True)
a = data((5, 100, 200))
big = a.astype('>u2')
for version in 'earliest', 'latest':
    file = dict(libver=version)
    save('frames-' + version, big, file, chunks=(1, 100, 200), maxshape=(None, 100, 200))
    save('tiles-' + version, a, file, chunks=(2, 70, 150))
    save('growing-rows-' + version, a, file, chunks=(2, 70, 150), maxshape=(5, None, 200))
    save('growing-rows-lzf-' + version, a, file, chunks=(2, 70, 150), maxshape=(5, None, 200), compression='lzf')
    save('one-chunk-' + version, a, file, chunks=a.shape)
    save('small-chunks-' + version, big, file, chunks=(2, 9, 33))
    file['userblock_size'] = 1024
    save('userblock-' + version, a, file)
    save('userblock-chunks-' + version, a, file, chunks=(1, 100, 200))
    save('userblock-gzip-' + version, a, file, compression='gzip')
save('lzf', a, compression='lzf', shuffle=True)
save('lzf-incompressible', rng.integers(0, 256, (3, 50, 50), 'u1'), compression='lzf', chunks=(1, 50, 50))
save('shuffle-only', a, shuffle=True)
save('checksum-only', data((3, 5, 7), 'u1'), fletcher32=True, chunks=(1, 5, 7))
save('szip', a, compression='szip')
save('scaleoffset', a // 64, scaleoffset=0, compression='gzip')
save('image', a[0], compression='gzip')
save('list', data((3000,), 'f8'), chunks=(1,))
save('four-axes', a[:, None], compression='gzip')
save('four-axes-long-chunks', a[None], chunks=(2, 1, 100, 200), maxshape=(None, 5, 100, 200))
save('raw-files', a, external=[('part0.bin', 16, 2 * a[0].nbytes), ('part1.bin', 0, h5py.h5f.UNLIMITED)])
save('long-double', a.astype(np.longdouble))
want('long-double', a.astype('f8'))
os.mkdir('sub')
save('sub/frames', a, chunks=(1, 100, 200))
link('linked', h5py.ExternalLink('sub/frames', '/data'))
link('linked-moved', h5py.ExternalLink('/no/such/folder/lzf', '/data'))
want('linked', a), want('linked-moved', a)
`), open)
}

func TestFiltersNeedNoPlugins(t *testing.T) {
	folder := formattest.Generate(t, `
index = np.arange(2 * 37 * 61).reshape(2, 37, 61)
for t in 'u2', 'f4':
    want(t, (index // 5 % 13 * 2311 + index // 400).astype(t))
`)
	f, err := hdf5.Open("../../../testdata/hdf5/plugins.h5")
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	entries := f.Walk()
	if len(entries) != 20 {
		t.Fatalf("found %d datasets, want 20", len(entries))
	}
	for _, e := range entries {
		t.Run(e.Paths[0], func(t *testing.T) {
			a, err := f.Array(e.Paths[0])
			if err != nil {
				t.Fatal(err)
			}
			formattest.Equal(t, a, folder+e.Paths[0][:3])
			if a.Chunk != [3]int{1, 37, 61} {
				t.Errorf("got chunks of %v", a.Chunk)
			}
		})
	}
}

func TestVirtualDatasets(t *testing.T) {
	formattest.CheckAll(t, formattest.Generate(t, helpers+`
import numcodecs
a = data((8, 16, 20))
with h5py.File('zstd', 'w') as f:
    d = f.create_dataset('data', (3, 16, 20), 'u2', chunks=(1, 16, 20), compression=32015, allow_unknown_filter=True)
    for i in range(3):
        d.id.write_direct_chunk((i, 0, 0), numcodecs.Zstd().encode(a[i]))
whole = save('whole', a, compression='lzf')
virtual('joined', a, (S[:3], VirtualSource('zstd', 'data', (3, 16, 20))), (S[3:], whole[3:]))
virtual('interleaved', a, (S[::2], save('even', a[::2])), (S[1::2], save('odd', a[1::2].astype('>u2'))))
virtual('images', a, *[(i, save('image%d' % i, a[i])) for i in range(8)])
virtual('modules', a, (S[:, :7], save('top', a[:, :7])), (S[:, 7:], whole[:, 7:]))
virtual('thinned', a[1::3, 2:9], (S[:], whole[1::3, 2:9]))
virtual('nested', a, (S[:], VirtualSource('joined', 'data', a.shape)))
virtual('converted', a.astype('f4'), (S[:], whole))
virtual('listed', a[[0, 1, 5]], (S[:], whole[[0, 1, 5]]))
virtual('widened', a.astype('i4'), (S[:], save('plain', a)))
virtual('every-other-column', a[..., ::2], (S[:], save('gzip', a, compression='gzip')[..., ::2]))
virtual('sinograms', a, *[(S[:, j], save('row%d' % j, a[:, j])) for j in range(16)])
virtual('numbers', a[0, 0], (S[:9], save('first', a[0, 0, :9])), (S[9:], save('rest', a[0, 0, 9:])))
gap = a.copy()
gap[:, 7] = 0
virtual('gap', gap, (S[:, :7], whole[:, :7]), (S[:, 8:], whole[:, 8:]))

def endless(name, file, block, source_count):
    U = h5py.h5s.UNLIMITED
    to = h5py.h5s.create_simple((0, 16, 20), (U, 16, 20))
    to.select_hyperslab((0, 0, 0), (U, 1, 1), (block, 1, 1), (block, 16, 20))
    source = h5py.h5s.create_simple((block, 16, 20), (U, 16, 20))
    source.select_hyperslab((0, 0, 0), (source_count, 1, 1), (block, 1, 1), (block, 16, 20))
    plist = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    plist.set_virtual(to, file, b'data', source)
    with h5py.File(name, 'w', libver='latest') as f:
        h5py.h5d.create(f.id, b'data', h5py.h5t.NATIVE_UINT16, to, plist)
    want(name, a)
save('block0', a[:4]), save('block1', a[4:])
endless('numbered', b'block%b', 4, 1)
endless('endless', b'whole', 1, h5py.h5s.UNLIMITED)
`), open)
}

func TestNothingMissingBecomesZeros(t *testing.T) {
	folder := formattest.Generate(t, helpers+`
a = data((6, 100, 200))
def unfinished(name, **options):
    with h5py.File(name, 'w') as f:
        f.create_dataset('data', a.shape, a.dtype, **options)[:4] = a[:4]
    return VirtualSource(name, 'data', a.shape)
source = unfinished('half', chunks=(1, 100, 200))
unfinished('half-small', chunks=(1, 10, 20))
unfinished('half-gzip', chunks=(1, 100, 200), compression='gzip')
virtual('half-source', a, (S[:], source))
virtual('half-source-converted', a.astype('i4'), (S[:], source))
whole = save('whole', a)
virtual('lost-source', a, (S[:3], whole[:3]), (S[3:], VirtualSource('gone.h5', 'data', a[3:].shape)))
virtual('lost-dataset', a, (S[:], VirtualSource('whole', 'other', a.shape)))
virtual('unmapped', a, (S[:5], whole[:5]))
virtual('unmapped-rows', a, (S[:, :50], whole[:, :50]))
virtual('unmapped-converted', a.astype('i4'), (S[:5], whole[:5]))
virtual('short-source', a, (S[:], save('shrunk', a)))
save('shrunk', a[:4])
virtual('circle', a, (S[:], VirtualSource('.', 'data', a.shape)))
link('lost-file', h5py.ExternalLink('gone.h5', '/data'))
link('lost-object', h5py.ExternalLink('whole', '/other'))
link('lost-link', h5py.SoftLink('/nowhere'))
link('knot', h5py.SoftLink('/data'))
link('words', np.array([b'a', b'b']))
cut('whole', 'short', 100000)
link('short-link', h5py.ExternalLink('short', '/data'))
save('short-raw', a, external=[('raw.bin', 0, a.nbytes)])
cut('raw.bin', 'raw.bin', -2)
for name, chunks in ('empty', None), ('huge', (1, 100, 100)):
    with h5py.File(name, 'w') as f:
        f.create_dataset('data', (10**4,) * 3 if chunks else a.shape, 'f4', chunks=chunks)
def damage(name, change, **options):
    save(name, a, chunks=(1, 100, 200), **options)
    with h5py.File(name, 'r+') as f:
        mask, chunk = f['data'].id.read_direct_chunk((2, 0, 0))
        f['data'].id.write_direct_chunk((2, 0, 0), change(chunk), mask)
damage('short-chunk', lambda c: c[:-100], compression='gzip')
damage('short-lzf', lambda c: c[:-100], compression='lzf')
with h5py.File('short-plain', 'w') as f:
    d = f.create_dataset('data', a.shape, a.dtype, chunks=(1, 100, 200))
    for i in range(6):
        d.id.write_direct_chunk((i, 0, 0), a[i, :100 - (i == 2)].tobytes())
damage('bit', lambda c: bytes([c[0] ^ 1]) + c[1:], fletcher32=True)
with h5py.File('plugin', 'w') as f:
    f.create_dataset('data', (2, 2), 'u1', compression=32999, allow_unknown_filter=True).id.write_direct_chunk((0, 0), b'abcd')
`)
	const unwritten, damaged = "frame 4, was never written", "chunk at [2 0 0] is cut off or damaged"
	formattest.CheckRefused(t, folder, open, map[string]string{
		"half": unwritten, "half-small": unwritten, "half-gzip": unwritten, "half-source": unwritten, "half-source-converted": "4 of its 6 chunks",
		"lost-source": "gone.h5 is missing", "lost-dataset": "whole:/other does not exist", "unmapped": "frame 5 lacks a source",
		"unmapped-rows": "only 10000 of", "unmapped-converted": "only 100000 of", "short-source": "shrunk:/data has", "circle": "its own source",
		"lost-file": "gone.h5, which is missing", "lost-object": "whole:/other does not exist", "lost-link": "/nowhere does not exist",
		"knot": "cannot be opened", "words": "numbers", "short": "cut off", "short-link": "short is cut off", "short-raw": "raw.bin is cut off",
		"empty": "never written", "huge": "never written", "short-chunk": damaged, "short-lzf": damaged, "short-plain": "cut off",
		"bit": "checksum", "plugin": "filter 32999",
	})
	a, err := open(filepath.Join(folder, "half-gzip"))
	if err != nil || len(a.Warnings) != 1 {
		t.Fatal(a, err)
	}
	if _, err := formattest.Packed(t, a, stack.Whole([3]int{4, 100, 200})); err != nil {
		t.Errorf("the frames that were written do not read: %v", err)
	}
}

func TestFileThatIsBeingWritten(t *testing.T) {
	for _, mode := range []string{"plain", "swmr"} {
		path := filepath.Join(t.TempDir(), "live.h5")
		writer := oracle.PythonCommand(t, `
import sys, h5py
f = h5py.File(sys.argv[1], 'w', libver='latest')
f.create_dataset('data', data=[[1, 2], [3, 4]], maxshape=(None, 2))
if sys.argv[2] == 'swmr':
    f.swmr_mode = True
f.flush()
print(flush=True)
sys.stdin.read()
f.close()
`, path, mode)
		stdin, _ := writer.StdinPipe()
		stdout, _ := writer.StdoutPipe()
		if err := writer.Start(); err != nil {
			t.Fatal(err)
		}
		if _, err := bufio.NewReader(stdout).ReadByte(); err != nil {
			t.Fatal(err)
		}
		if _, err := open(path); err == nil || !strings.Contains(err.Error(), "live.h5 is still being written") {
			t.Errorf("%s: got the error %v", mode, err)
		}
		_ = stdin.Close()
		if err := writer.Wait(); err != nil {
			t.Fatal(err)
		}
		if _, err := open(path); err != nil {
			t.Errorf("%s, once closed: %v", mode, err)
		}
	}
}

// The library loads once in a process, so this test runs in one of its own.
func TestMissingLibraryNamesThePackage(t *testing.T) {
	const absent = "no-such-library"
	if os.Getenv(hdf5.LibraryVariable) != absent {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), hdf5.LibraryVariable+"="+absent)
		if out, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	if _, err := hdf5.Open("../../../testdata/hdf5/plugins.h5"); err == nil || !strings.Contains(err.Error(), "plugins.h5") || !strings.Contains(err.Error(), "Install") {
		t.Fatalf("got the error %v", err)
	}
}
