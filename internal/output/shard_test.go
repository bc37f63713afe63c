package output

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/output/staging"
)

// deep has three Zarr chunks of an odd depth, and two levels.
var deep = [3]int{69, 5, 7}

func shardOf(spec Spec, index, count int) Spec {
	spec.Shard = Shard{index, count}
	return spec
}

func resuming(spec Spec) Spec {
	spec.Resume = true
	return spec
}

// runShard is finish for goroutines, which must not stop a test.
func runShard(t testing.TB, spec Spec, samples []float32) (summary Summary, err error) {
	t.Helper()
	w, err := Create(t.Context(), spec)
	if err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	size := spec.sliceSamples()
	for k, done := range w.Done() {
		if !done && err == nil {
			err = w.Write(t.Context(), k, samples[k*size:][:size], Counters{"repaired": 1})
		}
	}
	if err != nil {
		return summary, err
	}
	return w.Commit(t.Context())
}

// eachShared runs a subtest for each format that shards can share, with the files and summary of a single run.
func eachShared(t *testing.T, test func(t *testing.T, dir string, spec Spec, samples []float32, want map[string]string, single Summary)) {
	for _, name := range []string{"v/", "v.zarr"} {
		t.Run(name, func(t *testing.T) {
			dir, samples := t.TempDir(), noise(deep, 1)
			spec := testSpec(in(dir, name), deep, array.Float32)
			want, single := unbroken(t, spec, name, samples)
			test(t, dir, spec, samples, want, single)
		})
	}
}

func missingShards(t testing.TB, spec Spec) []int {
	t.Helper()
	u, err := Pending(filepath.Clean(spec.Path))
	must(t, err)
	if u == nil {
		t.Fatal("no unfinished output")
	}
	return u.Missing
}

func TestShardsInAnyOrderGiveTheFilesOfASingleRun(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	for _, c := range []struct {
		name  string
		shape [3]int
		kind  array.Type
		count int
	}{
		{"v/", [3]int{7, 4, 5}, array.Uint16, 3},
		{"v/", [3]int{2, 4, 5}, array.Float32, 5},
		{"v/", [3]int{3, 4, 5}, array.Float32, 1},
		{"v.zarr", [3]int{1, 70, 9}, array.Float32, 2},
		{"v.zarr", deep, array.Uint8, 5},
		{"v.zarr", [3]int{301, 3, 4}, array.Float32, 3},
		{"v.zarr", [3]int{130, 2, 600}, array.Uint16, 2},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			dir, samples := t.TempDir(), noise(c.shape, 2)
			spec := testSpec(in(dir, c.name), c.shape, c.kind)
			want, single := unbroken(t, spec, c.name, samples)
			order := random.Perm(c.count)
			for i, index := range order {
				got := finish(t, create(t, shardOf(spec, index, c.count)), samples)
				left := slices.Sorted(slices.Values(order[i+1:]))
				if !slices.Equal(got.Shard.Missing, left) || got.Shard.Finished != (len(left) == 0) {
					t.Fatalf("after shards %v: %+v", order[:i+1], got.Shard)
				}
				if len(left) > 0 {
					if staging.Exists(spec.Path) || got.SHA256 != "" || !slices.Equal(missingShards(t, spec), left) {
						t.Fatalf("the output passes for finished without shards %v", left)
					}
				} else if got.Shard = nil; !reflect.DeepEqual(got, single) {
					t.Errorf("the summary is %+v, want %+v", got, single)
				}
			}
			sameFiles(t, snapshot(t, dir), want)
		})
	}
}

func TestNoTwoShardsWriteOneFile(t *testing.T) {
	for _, count := range []int{2, 3, 7, 40} {
		j, err := newJob(testSpec(in(t.TempDir(), "v.zarr"), [3]int{1001, 300, 70}, array.Uint8))
		must(t, err)
		s, _ := j.format.layout(j).(sharedStore)
		must(t, s.Open("root", false))
		cuts, owners, finest := cut(j.Shape[0], s.Grain(), count), map[string]int{}, 0
		for i := range count {
			for path := range s.Files(cuts[i], cuts[i+1]) {
				if owners[path]++; owners[path] > 1 {
					t.Fatalf("%s has two writers among %d", path, count)
				}
				if ok, _ := filepath.Match(filepath.Join("root", "0", "*", "*", "*"), path); ok {
					finest++
				}
			}
		}
		if finest != 32*2 {
			t.Errorf("%d shards write %d of the finest level's 64 chunks", count, finest)
		}
	}
}

func TestOneOfTheShardsThatEndTogetherCompletesTheOutput(t *testing.T) {
	eachShared(t, func(t *testing.T, dir string, spec Spec, samples []float32, want map[string]string, single Summary) {
		for round := range 8 {
			spec.Overwrite = round > 0
			summaries := make([]Summary, 6)
			var group errgroup.Group
			for i := range summaries {
				group.Go(func() (err error) {
					summaries[i], err = runShard(t, shardOf(spec, i, len(summaries)), samples)
					return err
				})
			}
			must(t, group.Wait())
			last := slices.DeleteFunc(summaries, func(s Summary) bool { return !s.Shard.Finished })
			if len(last) != 1 || last[0].SHA256 != single.SHA256 {
				t.Fatalf("completed by %+v", last)
			}
			sameFiles(t, snapshot(t, dir), want)
		}
	})
}

func TestShardsResume(t *testing.T) {
	eachShared(t, func(t *testing.T, dir string, spec Spec, samples []float32, want map[string]string, single Summary) {
		spec.Resume = true
		w := create(t, shardOf(spec, 0, 2))
		writeSlices(t, w, samples, 3, 9)
		_, err := Create(t.Context(), shardOf(spec, 0, 2))
		refused(t, err, "another run is writing shard 0")
		_, err = Create(t.Context(), spec)
		refused(t, err, "another run")
		must(t, w.Close())
		if got := finish(t, create(t, shardOf(spec, 0, 2)), samples); got.Resumed != 6 {
			t.Errorf("resumed %d slices, want 6", got.Resumed)
		}
		if got := finish(t, create(t, shardOf(spec, 0, 2)), samples); got.Resumed != got.Shard.Slices[1] || got.Shard.Finished {
			t.Errorf("a shard that is done gave %+v", got)
		}
		for _, index := range []int{1, 0, 1} { // the last two find it finished
			if got := finish(t, create(t, shardOf(spec, index, 2)), samples); got.SHA256 != single.SHA256 {
				t.Errorf("shard %d gave %+v", index, got)
			}
		}
		sameFiles(t, snapshot(t, dir), want)
		spec.Resume = false
		refused(t, check(shardOf(spec, 0, 2)), "--overwrite")
	})
}

func TestShardsRefuseToMix(t *testing.T) {
	eachShared(t, func(t *testing.T, dir string, spec Spec, samples []float32, _ map[string]string, _ Summary) {
		finish(t, create(t, shardOf(spec, 0, 3)), samples)
		before := snapshot(t, dir)
		other, integer := spec, spec
		other.Identity, other.Overwrite = map[string]string{"center": "296", "input": "scan\xff.h5"}, true
		integer.Type = array.Uint16
		for words, s := range map[string]Spec{
			`center was "295.5"`:   shardOf(other, 1, 3),
			`is now "296"`:         shardOf(other, 0, 3),
			"give every shard":     resuming(other),
			"output type":          shardOf(integer, 1, 3),
			"was 3 and is now 4":   shardOf(spec, 1, 4),
			"shards have begun":    spec,
			"there is no shard 3 ": shardOf(spec, 3, 3),
		} {
			_, err := Create(t.Context(), s)
			refused(t, err, words)
		}
		sameFiles(t, snapshot(t, dir), before)
	})
	for _, name := range names[:5] {
		refused(t, check(Spec{Path: in(t.TempDir(), name), Shard: Shard{0, 2}}), "cannot share one "+filepath.Ext(name), ".zarr")
	}
}

func TestAnEarlierOutputStaysUntilTheLastShard(t *testing.T) {
	eachShared(t, func(t *testing.T, dir string, spec Spec, samples []float32, want map[string]string, _ Summary) {
		save(t, spec, noise(deep, 9))
		before := snapshot(t, dir)
		spec.Overwrite = true
		finish(t, create(t, shardOf(spec, 1, 2)), samples)
		sameFiles(t, visible(t, dir), before)
		finish(t, create(t, shardOf(spec, 0, 2)), samples)
		sameFiles(t, snapshot(t, dir), want)
	})
}

func TestARunWithoutShardsTakesThemOver(t *testing.T) {
	eachShared(t, func(t *testing.T, dir string, spec Spec, samples []float32, want map[string]string, single Summary) {
		finishing := spec
		finishing.Finish = true
		refused(t, check(finishing), "no shard has begun")
		part := finish(t, create(t, shardOf(spec, 1, 3)), samples).Shard.Slices
		_, err := Create(t.Context(), finishing)
		refused(t, err, "missing: 0,2")
		if got := finish(t, create(t, resuming(spec)), samples); got.Resumed != part[1]-part[0] || got.SHA256 != single.SHA256 {
			t.Errorf("got %+v after a shard with %v", got, part)
		}
		if got := finish(t, create(t, finishing), samples); got.Resumed != deep[0] {
			t.Errorf("got %+v for a finished output", got)
		}
		sameFiles(t, snapshot(t, dir), want)
	})
}

func TestTheLastShardNoticesLostFiles(t *testing.T) {
	eachShared(t, func(t *testing.T, dir string, spec Spec, samples []float32, want map[string]string, _ Summary) {
		w := create(t, shardOf(spec, 0, 2))
		finish(t, w, samples)
		for path := range w.share.store.Files(0, w.share.store.Grain()) {
			must(t, os.Truncate(path, 10))
		}
		_, err := runShard(t, shardOf(spec, 1, 2), samples)
		refused(t, err, "cut off", "shards 0")
		if got := missingShards(t, spec); !slices.Equal(got, []int{0}) {
			t.Errorf("shards %v are missing, want 0", got)
		}
		finish(t, create(t, shardOf(resuming(spec), 0, 2)), samples)
		sameFiles(t, snapshot(t, dir), want)
	})
}

func TestAShardThatIsKilledWhileItCompletesTheOutput(t *testing.T) {
	for _, adopted := range []bool{false, true} {
		for _, rescuer := range []Spec{{Shard: Shard{1, 2}}, {Finish: true}} {
			eachShared(t, func(t *testing.T, dir string, spec Spec, samples []float32, want map[string]string, _ Summary) {
				spec.Resume = true
				finish(t, create(t, shardOf(spec, 0, 2)), samples)
				w := create(t, shardOf(spec, 1, 2))
				writeSlices(t, w, samples, w.share.Slices[0], w.share.Slices[1])
				must(t, w.markDone(t.Context()))
				if elected, err := w.share.elect(); !elected {
					t.Fatal("the last shard was not elected", err)
				}
				if adopted {
					must(t, os.Rename(w.share.set.DataPath(), w.job.place.DataPath()))
				}
				if got := finish(t, create(t, shardOf(spec, 0, 2)), samples); got.Shard.Finished {
					t.Error("two shards completed the output")
				}
				spec.Shard, spec.Finish = rescuer.Shard, rescuer.Finish
				finish(t, create(t, spec), samples)
				sameFiles(t, snapshot(t, dir), want)
			})
		}
	}
}

func TestAShardCannotWriteIntoTheNextSet(t *testing.T) {
	eachShared(t, func(t *testing.T, dir string, spec Spec, samples []float32, want map[string]string, _ Summary) {
		stale := create(t, shardOf(spec, 0, 2))
		must(t, os.RemoveAll(stale.job.place.Dir))
		finish(t, create(t, shardOf(spec, 0, 2)), samples)
		if stale.Write(t.Context(), 0, noise([3]int{1, deep[1], deep[2]}, 5), nil) == nil {
			t.Error("a shard outlived its set")
		}
		finish(t, create(t, shardOf(spec, 1, 2)), samples)
		sameFiles(t, snapshot(t, dir), want)
	})
}

func TestReserveNamesTheShardsToRun(t *testing.T) {
	eachShared(t, func(t *testing.T, dir string, spec Spec, samples []float32, _ map[string]string, _ Summary) {
		reserve := func(s Spec, want string) {
			t.Helper()
			missing, err := Reserve(shardOf(s, 0, 4))
			if must(t, err); ShardList(missing) != want {
				t.Errorf("shards %v are to run, want %q", missing, want)
			}
		}
		reserve(spec, "0-3")
		must(t, Cancel(spec))
		sameFiles(t, snapshot(t, dir), map[string]string{"": ""})
		finish(t, create(t, shardOf(spec, 1, 4)), samples)
		must(t, Cancel(spec))
		_, err := Reserve(shardOf(spec, 0, 4))
		refused(t, err, "--resume", "--overwrite")
		reserve(resuming(spec), "0,2-3")
		spec.Overwrite = true
		reserve(spec, "0-3")
		finish(t, create(t, resuming(spec)), samples)
		reserve(resuming(spec), "")
	})
}

func TestDescribeReadsEveryFormat(t *testing.T) {
	eachFormat(t, func(t *testing.T, dir, name string) {
		spec := testSpec(in(dir, name), [3]int{2, 3, 4}, array.Uint16)
		spec.Sync = true
		if _, ok := Describe(spec.Path); ok {
			t.Error("described what is not there")
		}
		save(t, spec, noise(spec.Shape, 1))
		d, ok := Describe(filepath.Clean(spec.Path))
		if !ok || !d.Reconstructed || !slices.Equal(d.Shape, spec.Shape[:]) || d.Scale != 1.5/65535 || d.Offset != -0.5 {
			t.Errorf("got %+v", d)
		}
	})
}
