package chunkindex_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/format/hdf5/chunkindex"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// generate writes datasets whose chunks, in shuffled order, each start with their number.
func generate(t testing.TB, frames string) (folder string, datasets map[string]chunkindex.Dataset) {
	t.Helper()
	folder = formattest.Generate(t, "counts = "+frames+`
import h5py, itertools, json
datasets = {}
for n in counts:
    for version in 'earliest', 'latest':
        for room, gzip in itertools.product((n, 2 * n, None), (None, 1)):
            name, across = f'{n}-{version}-{room}-{gzip}', min(n, 2)
            with h5py.File(name, 'w', libver=version) as f:
                d = f.create_dataset('d', (n, 2 * across), 'u4', chunks=(1, 2), maxshape=(room, 2 * across),
                                     track_order=room == n, compression=gzip)
                for i in range(30 * (n == 3)):  # pushes messages into further blocks of the header
                    d.attrs['a%d' % i] = np.zeros(i)
                for i in rng.permutation(n * across):
                    chunk = np.array([i, 0], 'u4').tobytes() + bytes(i % 5 * bool(gzip))
                    d.id.write_direct_chunk((i // across, i % across * 2), chunk, (i + 1) % 2 * bool(gzip))
                datasets[name] = dict(Header=h5py.h5o.get_info(d.id).addr, Chunk=[1, 2], Count=[n, across])
json.dump(datasets, open('datasets.json', 'w'))
`)
	text, err := os.ReadFile(filepath.Join(folder, "datasets.json"))
	if err != nil || json.Unmarshal(text, &datasets) != nil {
		t.Fatal(err)
	}
	return folder, datasets
}

func TestEveryAddressHoldsItsChunk(t *testing.T) {
	folder, datasets := generate(t, "1, 3, 130, 513, 2100")
	for name, d := range datasets {
		content, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			t.Fatal(err)
		}
		chunks := chunkindex.Read(store.InMemory(name, bytes.NewReader(content)), d)
		if chunks == nil {
			t.Errorf("%s: the index was not read", name)
		}
		for i, chunk := range chunks {
			if strings.HasSuffix(name, "-1") && (int(chunk.Size) != 8+i%5 || int(chunk.Skipped) != (i+1)%2) {
				t.Fatalf("%s: got %+v for chunk %d", name, chunk, i)
			}
			if got := binary.LittleEndian.Uint32(content[chunk.Address:]); int(got) != i {
				t.Fatalf("%s: the address of chunk %d holds chunk %d", name, i, got)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	folder, datasets := generate(f, "[130]")
	for name, d := range datasets {
		if content, err := os.ReadFile(filepath.Join(folder, name)); err == nil {
			f.Add(content, d.Header)
		}
	}
	f.Fuzz(func(t *testing.T, content []byte, header int64) {
		d := chunkindex.Dataset{Header: header, Chunk: []int64{1, 2}, Count: []int64{130, 2}}
		chunks := chunkindex.Read(store.InMemory("fuzz", bytes.NewReader(content)), d)
		if chunks != nil && len(chunks) != 260 {
			t.Fatalf("got %d chunks", len(chunks))
		}
	})
}
