package output

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/array"
)

func TestACheckpointServesOnlyItsOwnRunAndOnlyIntact(t *testing.T) {
	spec := Spec{
		Path: filepath.Join(t.TempDir(), "v.npy"), Shape: [3]int{1, 2, 2}, Dims: 3, Type: array.Float32,
		Identity: map[string]string{"method": "tv"}, Threads: 1,
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	save := func() {
		must(SolveAhead(spec, func(string) {}, func(c *Checkpoint) error {
			c.Offer(5, true, func(w io.Writer) error {
				_, err := io.WriteString(w, "state")
				return err
			})
			return nil
		}))
	}
	// load runs as far as the checkpoint, and is then interrupted.
	load := func(spec Spec) (state, said string, err error) {
		w, err := Create(context.Background(), spec)
		if err != nil {
			return "", "", err
		}
		c := w.Checkpoint(func(note string) { said += note })
		must(c.Load(t.Context(), func(r io.Reader) error {
			data := make([]byte, 5)
			_, err := io.ReadFull(r, data)
			state = string(data)
			return err
		}))
		must(c.Close())
		return state, said, w.Close()
	}
	save()
	other := spec
	other.Identity = map[string]string{"method": "sirt"}
	if _, _, err := load(other); err == nil || !strings.Contains(err.Error(), `method was "tv" and is now "sirt"`) {
		t.Errorf("another run gives the error %v", err)
	}
	for range 2 {
		if state, _, err := load(spec); state != "state" || err != nil {
			t.Errorf("the same run finds %q, with the error %v", state, err)
		}
	}
	path := filepath.Join(spec.Path+".partial", "iterations", "checkpoint")
	data, err := os.ReadFile(path)
	must(err)
	data[len(data)-6]++
	must(os.WriteFile(path, data, 0o666))
	if state, said, err := load(spec); state != "" || !strings.Contains(said, "damaged") || err != nil {
		t.Errorf("a damaged one gives %q, the note %q and the error %v", state, said, err)
	}
	other.Overwrite = true
	if state, _, err := load(other); state != "" || err != nil {
		t.Errorf("another run with --overwrite finds %q, with the error %v", state, err)
	}
	if _, err := os.Stat(spec.Path + ".partial"); err == nil {
		t.Error("the work folder stays")
	}
}
