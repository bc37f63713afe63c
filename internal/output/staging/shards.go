package staging

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// shardsName is the entry of a work folder that holds the folder of a [Set].
const shardsName = "shards"

// The entries of a set's folder, beside its data.
const (
	planName  = "plan"
	tokenName = "token"
)

// Set is the folder in which the shards of one output meet. It holds
//
//	plan      what they all agree on
//	data      the folder that will become the output; no two shards write one file
//	floats    in place of that, the slices of an integer output until its range is known
//	I.record  what shard I has written so far
//	I.done    the same record, once all of that is on disk
//	I.lock    locked while shard I runs
//	token     named I.token while shard I has the sole right to complete the output
//
// Shards run on different machines, between which locks may not hold. So every
// decision is a renaming, which is atomic on NFS and Lustre too, and locks only
// catch mistakes early. The folder's name is random, so that a shard which
// outlives its set cannot write into the next one.
type Set struct{ dir string }

// Shards returns the set that is building the output, if there is one.
func (p Place) Shards() (Set, bool) {
	names, _ := list(p.path(shardsName)) // what cannot be read cannot be joined
	for _, name := range names {
		if s := (Set{filepath.Join(p.path(shardsName), name)}); Exists(s.PlanPath()) {
			return s, true
		}
	}
	return Set{}, false
}

// Found makes a set with the plan that write stores. Of shards that try at
// once, one succeeds, and all get its set.
func (w *Work) Found(write func(path string) error) (Set, error) {
	id := rand.Text()[:12]
	draft := w.path(shardsName + "-" + id)
	defer os.RemoveAll(draft) //nolint:errcheck // DiscardShards removes what stays
	s := Set{filepath.Join(draft, id)}
	err := os.MkdirAll(s.DataPath(), 0o777)
	if err == nil {
		err = errors.Join(os.WriteFile(s.path(tokenName), nil, 0o666), write(s.PlanPath()), Sync(s.PlanPath()))
	}
	if err == nil {
		err = rename(draft, w.path(shardsName)) // never replaces a folder that has entries
	}
	if s, ok := w.Shards(); ok {
		return s, nil
	}
	return Set{}, fmt.Errorf("cannot start the shards in %s: remove that folder if no run uses it: %w", w.Dir, err)
}

// Adopt makes a set's data that of the work folder. Publish then ends the set.
func (w *Work) Adopt(s Set) error { return rename(s.DataPath(), w.DataPath()) }

// DiscardShards removes the set, in one step as far as its shards can see.
func (w *Work) DiscardShards() error {
	err := rename(w.path(shardsName), w.path(shardsName+"-"+rand.Text()[:12]))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	names, err := list(w.Dir)
	for _, name := range names {
		if strings.HasPrefix(name, shardsName+"-") {
			err = errors.Join(err, os.RemoveAll(w.path(name)))
		}
	}
	return err
}

// settleShards gives a set its data back if that did not become the output, and else removes the set.
func (w *Work) settleShards() error {
	s, ok := w.Shards()
	switch {
	case !ok || !s.Adopted():
		return nil
	case Exists(w.DataPath()):
		return rename(w.DataPath(), s.DataPath())
	}
	return w.DiscardShards()
}

func (s Set) path(name string) string { return filepath.Join(s.dir, name) }

func (s Set) own(shard int, ending string) string { return s.path(strconv.Itoa(shard) + "." + ending) }

// PlanPath returns the file that tells what the shards make.
func (s Set) PlanPath() string { return s.path(planName) }

// DataPath returns the folder that the shards fill.
func (s Set) DataPath() string { return s.path(dataName) }

// FloatsPath returns the folder that they fill while the range of their integers is not known.
func (s Set) FloatsPath() string { return s.path(floatsName) }

// Adopted reports whether the data have left the set.
func (s Set) Adopted() bool { return !Exists(s.DataPath()) }

// RecordPath returns the record of a shard that is not done.
func (s Set) RecordPath(shard int) string { return s.own(shard, recordName) }

// DonePath returns the record of a shard that is done.
func (s Set) DonePath(shard int) string { return s.own(shard, "done") }

// MarkDone tells the others that a shard's slices are on disk.
func (s Set) MarkDone(shard int) error { return move(s.RecordPath(shard), s.DonePath(shard)) }

// Unmark undoes MarkDone. The caller must hold the token.
func (s Set) Unmark(shard int) error { return move(s.DonePath(shard), s.RecordPath(shard)) }

// Missing returns those of count shards that are not done.
func (s Set) Missing(count int) ([]int, error) {
	// NFS checks a listing with the server, but remembers for a while that a name was absent.
	names, err := list(s.dir)
	present := map[string]bool{}
	for _, name := range names {
		present[s.path(name)] = true
	}
	missing := []int{}
	for shard := range count {
		if !present[s.DonePath(shard)] {
			missing = append(missing, shard)
		}
	}
	return missing, err
}

// Claim takes the token, and reports whether the shard has it. One that was
// killed with the token still has it when it runs again.
func (s Set) Claim(shard int) bool { return move(s.path(tokenName), s.own(shard, tokenName)) == nil }

// Yield gives the token back.
func (s Set) Yield(shard int) error { return move(s.own(shard, tokenName), s.path(tokenName)) }

// Lock keeps a second run of one shard out, where locks hold, until the file is closed.
func (s Set) Lock(shard int) (*os.File, error) {
	file, err := os.OpenFile(s.own(shard, lockName), os.O_RDWR|os.O_CREATE, 0o666)
	if err == nil && errors.Is(lockFile(file, false), errBusy) {
		return nil, errors.Join(fmt.Errorf("another run is writing shard %d: wait for that to end", shard), file.Close())
	}
	return file, err
}

// move renames a file, unless that was done before. NFS reports an error for a
// renaming that succeeded if it had to send the request twice.
func move(from, to string) error {
	if err := rename(from, to); err != nil && !Exists(to) {
		return err
	}
	return nil
}
