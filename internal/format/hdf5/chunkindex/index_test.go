package chunkindex_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/tomogl/tomogl/internal/format/hdf5/chunkindex"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// generate writes datasets whose chunks, in shuffled order, each start with their number.
func generate(t testing.TB, frames string) (folder string, datasets map[string]chunkindex.Dataset) {
	t.Helper()
	folder = formattest.Generate(t, "counts = "+frames+`
import h5py, json
datasets = {}
for n in counts:
    for version in 'earliest', 'latest':
        for room in n, 2 * n, None:
            name, across = f'{n}-{version}-{room}', min(n, 2)
            with h5py.File(name, 'w', libver=version) as f:
                d = f.create_dataset('d', (n, 2 * across), 'u4', chunks=(1, 2), maxshape=(room, 2 * across), track_order=room == n)
                for i in range(30 * (n == 3)):  # pushes messages into further blocks of the header
                    d.attrs['a%d' % i] = np.zeros(i)
                for i in rng.permutation(n * across):
                    d.id.write_direct_chunk((i // across, i % across * 2), np.array([i, 0], 'u4').tobytes())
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
	folder, datasets := generate(t, "1, 3, 130, 512, 513, 4100")
	for name, d := range datasets {
		content, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			t.Fatal(err)
		}
		addresses := chunkindex.Read(store.InMemory(name, bytes.NewReader(content)), d)
		if addresses == nil {
			t.Errorf("%s: the index was not read", name)
		}
		for i, address := range addresses {
			if got := binary.LittleEndian.Uint32(content[address:]); int(got) != i {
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
		if addresses := chunkindex.Read(store.InMemory("fuzz", bytes.NewReader(content)), d); addresses != nil && len(addresses) != 260 {
			t.Fatalf("got %d addresses", len(addresses))
		}
	})
}
