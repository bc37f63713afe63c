package codec

// The packages tiff, zarr and hdf5 test each decoder on what the real encoders write.

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/image/tiff/lzw"

	"github.com/tomogl/tomogl/internal/testkit/formattest"
)

var decoders = []struct {
	name   string
	decode Decoder
}{
	{"lzw", LZW}, {"packbits", PackBits}, {"lzf", LZF}, {"zlib", Zlib}, {"zstd", Zstd}, {"blosclz", Blosc}, {"blosc-lz4", Blosc},
	{"lz4", LZ4Blocks}, {"bitshuffle", Bitshuffle(2, 0, LZ4)}, {"bits-only", Bitshuffle(2, 0, nil)},
}

// encoded returns a noisy uint16 image of that side, and what each decoder's encoder makes of it.
func encoded(t testing.TB, side int) (plain []byte, blocks [][]byte) {
	t.Helper()
	folder := formattest.Generate(t, fmt.Sprintf("side = %d", side)+`
import h5py, io, numcodecs, struct, tifffile, zlib
from PIL import Image
a = rng.poisson(3000 + 2000 * np.sin(np.arange(side * side) / 300)).astype('u2').reshape(side, side)
a[:side // 8] = 5000
def strip(compression):
    Image.fromarray(a).save('a.tif', compression=compression, strip_size=a.nbytes)
    page = tifffile.TiffFile('a.tif').pages[0]
    return open('a.tif', 'rb').read()[page.dataoffsets[0]:][:page.databytecounts[0]]
def framed(blocks):
    packed = [numcodecs.LZ4().encode(b)[4:] for b in blocks]
    return struct.pack('>QI', a.nbytes, 8192) + b''.join(struct.pack('>I', len(p)) + p for p in packed)
blocks = np.split(a.ravel(), range(4096, a.size, 4096))
bits = [np.packbits(b >> np.arange(16)[:, None] & 1, bitorder='little').tobytes() for b in blocks]
with h5py.File(io.BytesIO(), 'w') as f:
    lzf = f.create_dataset('a', data=a, chunks=a.shape, compression='lzf').id.read_direct_chunk((0, 0))[1]
for name, content in {
    'plain': a.tobytes(), 'lzw': strip('tiff_lzw'), 'packbits': strip('packbits'), 'lzf': lzf, 'zlib': zlib.compress(a),
    'zstd': numcodecs.Zstd().encode(a), 'blosclz': numcodecs.Blosc('blosclz').encode(a), 'blosc-lz4': numcodecs.Blosc().encode(a),
    'lz4': framed(blocks), 'bitshuffle': framed(bits), 'bits-only': b''.join(bits),
}.items():
    open(name, 'wb').write(content)
`)
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	for _, d := range decoders {
		blocks = append(blocks, read(d.name))
	}
	return read("plain"), blocks
}

func TestCutOffBlocksAreErrors(t *testing.T) {
	plain, blocks := encoded(t, 40)
	got := make([]byte, len(plain))
	for i, d := range decoders {
		if err := d.decode.Fill(got, blocks[i]); err != nil || !bytes.Equal(got, plain) {
			t.Errorf("%s: the whole block gives other samples, or %v", d.name, err)
		}
		for n := range len(blocks[i]) - 2 { // LZW's end code holds no samples
			if d.decode.Fill(got, blocks[i][:n]) == nil {
				t.Fatalf("%s: %d of %d bytes pass for the block", d.name, n, len(blocks[i]))
			}
		}
	}
}

func TestShufflesOfEverySmallSize(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for size := 1; size <= 9; size++ {
		for n := range 150 {
			want := make([]byte, n*size)
			_, _ = random.Read(want)
			byBytes, byBits, got := make([]byte, n*size), make([]byte, n*size+1), make([]byte, n*size)
			for i, b := range want {
				byBytes[i%size*n+i/size] = b
				for k := range 8 {
					at := (i%size*8+k)*n + i/size
					byBits[at/8] |= b >> k & 1 << (at % 8)
				}
			}
			if Unshuffle(got, byBytes, size); !slices.Equal(got, want) {
				t.Fatalf("bytes of %d elements of size %d", n, size)
			}
			if clear(got); n%8 == 0 {
				if unshuffleBits(got, byBits[:n*size], size); !slices.Equal(got, want) {
					t.Fatalf("bits of %d elements of size %d", n, size)
				}
			}
		}
	}
}

func FuzzDecoders(f *testing.F) {
	plain, blocks := encoded(f, 16)
	for i, block := range blocks {
		f.Add(uint8(i), block)
	}
	f.Fuzz(func(t *testing.T, which uint8, block []byte) {
		d := decoders[int(which)%len(decoders)]
		if n, err := d.decode(make([]byte, len(plain)), block); err == nil && (n < 0 || n > len(plain)) {
			t.Fatalf("%s gave %d bytes for room of %d", d.name, n, len(plain))
		}
	})
}

// BenchmarkDecoders has, as x-image-lzw, the library that [LZW] stands in for.
func BenchmarkDecoders(b *testing.B) {
	plain, blocks := encoded(b, 1024)
	run := func(name string, decode Decoder, block []byte) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(plain)))
			for b.Loop() {
				if err := decode.Fill(plain, block); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	for i, d := range decoders {
		run(d.name, d.decode, blocks[i])
	}
	run("x-image-lzw", func(dst, src []byte) (int, error) {
		return io.ReadFull(lzw.NewReader(bytes.NewReader(src), lzw.MSB, 8), dst)
	}, blocks[0])
}
