package main

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// contents returns what every file in the folder holds.
func (w workplace) contents() map[string]string {
	w.Helper()
	all := map[string]string{}
	err := fs.WalkDir(os.DirFS(w.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			all[name] = string(w.read(name))
		}
		return err
	})
	if err != nil {
		w.Fatal(err)
	}
	return all
}

// refuses checks that a line ends with status 2 and changes no file.
func (w workplace) refuses(line string, phrases ...string) {
	w.Helper()
	before := w.contents()
	w.expect(2, line, phrases...)
	if !maps.Equal(before, w.contents()) {
		w.Errorf("tomogl %s changed some file", line)
	}
}

// stopHalfway leaves a shard's slices as those of a single run that was interrupted, with no race against a signal.
func (w workplace) stopHalfway(line, folder string) {
	w.Helper()
	w.expect(0, line+" --shard 0/2")
	work := w.path(folder + ".partial")
	sets, _ := filepath.Glob(filepath.Join(work, "shards", "*"))
	for from, to := range map[string]string{"data": "data", "floats": "floats", "0.done": "record"} {
		if err := os.Rename(filepath.Join(sets[0], from), filepath.Join(work, to)); err != nil && from != "floats" {
			w.Fatal(err)
		}
	}
	if err := os.RemoveAll(filepath.Join(work, "shards")); err != nil {
		w.Fatal(err)
	}
}

func (w workplace) resumed(line string) int {
	w.Helper()
	var got struct{ Resumed int }
	w.decode(w.expect(0, line+" --json"), &got)
	return got.Resumed
}

func TestRepeatingAnInterruptedCommandContinuesIt(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o s.npy --columns 32 --rows 8 --views 40")
	const recon = "recon s.npy --backend cpu --center middle --strict -o "
	w.expect(0, recon+"whole.npy")
	for folder, more := range map[string]string{"a": "", "b": " --overwrite"} {
		w.stopHalfway(recon+folder+"/", folder)
		w.refuses(recon+folder+"/ --filter hann", "an interrupted run", `filter was "ramp"`, "--overwrite")
		w.refuses(recon+folder+"/ --filter hann --resume --overwrite", "cannot resume")
		w.refuses(recon+folder+"/ --shard 0/2", "an interrupted run", "--overwrite")
		w.refuses("prepare s.npy --center middle -o "+folder+"/", "an interrupted run", "--overwrite")
		w.refuses("phantom -o "+folder+"/", "an interrupted run", "--overwrite")
		if got := w.resumed(recon + folder + "/" + more); got != 4 {
			t.Errorf("with %q, %d slices were kept, want 4", more, got)
		}
		w.expect(0, "diff whole.npy "+folder+"/")
	}
	w.stopHalfway(recon+"c/", "c")
	if got := w.resumed(recon + "c/ --filter hann --overwrite"); got != 0 {
		t.Errorf("%d slices of another filter were kept", got)
	}
	w.expect(0, recon+"d/ --shard 0/2")
	if got := w.resumed(recon + "d/ --shard 0/2"); got != 4 {
		t.Errorf("a repeated shard kept %d slices, want 4", got)
	}

	w.write("t.npy", w.read("s.npy"))
	w.expect(0, recon+"night/{name}/")
	const batch = "recon s.npy t.npy --backend cpu --center middle -o night/"
	w.expect(0, batch, "night/s/ is already finished", "2 of 2 scans done")
	w.refuses(batch, "--overwrite")
}

func TestNoCommandWritesOverItsOwnFiles(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o s.h5 --columns 32 --rows 4 --views 40 --faults motion=1 --save-shifts s.txt --truth truth.npy")
	w.expect(0, "phantom -o f/scan.tif --columns 32 --rows 4 --views 40")
	w.write("c.yaml", []byte("center: 15.5\n"))
	w.write("v.npy.json", []byte(`{"center": 15.5}`))
	for link, to := range map[string]string{"here": ".", "c.png": "c.yaml", "s.png": "s.h5", "alias.tif": "f/scan.tif"} {
		if err := os.Symlink(to, w.path(link)); err != nil {
			t.Fatal(err)
		}
	}
	const both, config, input = "would both be written", "the config file", "the input"
	for _, command := range []string{"recon", "prepare", "submit --dry-run"} {
		for flags, want := range map[string]string{
			"-o o/ --save-shifts o":                                 both,
			"-o o/ --save-shifts here/o/slice_00001.tif":            both,
			"-o o/ --save-shifts o/tomogl.json":                     both,
			"-o o.zarr --save-shifts o.zarr.partial/record":         both,
			"-o o/ --config c.yaml --save-shifts here/c.yaml":       config,
			"-o o/ --save-shifts s.txt":                             input,
			"-o o/ --save-shifts s.h5":                              input,
			"-o f/ --flats alias.tif":                               "holds the input",
			"-o o/ --angles c.yaml:angle --save-shifts f/../c.yaml": input,
		} {
			w.refuses(command+" s.h5 --shifts s.txt --overwrite "+flags, want)
		}
	}
	const recon = "recon s.h5 --shifts s.txt --backend cpu "
	for line, want := range map[string]string{
		recon + "-o o.tif --save-shifts o.tif":                                  both,
		recon + "-o o.npy --save-shifts o.npy.json":                             both,
		recon + "-o o.tif --preview p.png --save-shifts p.png":                  both,
		recon + "-o o.tif --config c.yaml --preview c.png":                      config,
		recon + "-o v.npy --config v.npy.json":                                  config,
		recon + "alias.tif -o {name}.npy --save-shifts {name}.npy.json":         both,
		"phantom -o p.npy --faults motion --save-shifts p.npy.json":             both,
		"phantom -o p.tif --truth here/p.tif":                                   both,
		"phantom -o p.tif --faults motion --config c.yaml --save-shifts c.yaml": config,
		"compare s.h5 --backend cpu --image s.png":                              input,
		"compare s.h5 --backend cpu --image x.png --junit x.png":                both,
		"diff f truth.npy --image alias.tif":                                    input,
		"diff truth.npy truth.npy --config c.yaml --image c.png":                config,
		"project truth.npy -o here/truth.npy":                                   input,
	} {
		w.refuses(line+" --overwrite", want)
	}
	// What lies in the output's folder under other names is safe there.
	w.expect(0, recon+"-o o/ --preview o/p.png --save-shifts o/s.csv")
	w.write("o/c.yaml", w.read("c.yaml"))
	w.expect(0, recon+"-o o/ --config o/c.yaml --overwrite")
	if !w.exists("o/p.png") || !w.exists("o/s.csv") || !w.exists("o/c.yaml") {
		t.Error("a file in the output's folder is gone")
	}
}

func TestResumeReplacesNoSideOutput(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o s.npy --columns 32 --rows 2 --views 40")
	w.write("photo.png", []byte("the sample"))
	const recon = "recon s.npy --backend cpu --center middle -o v.tif --resume "
	w.refuses(recon+"--preview photo.png", "photo.png", "--overwrite")
	w.expect(0, recon)
	w.expect(0, recon+"--preview photo.png --report r.html", "photo.png stays as it is")
	if string(w.read("photo.png")) != "the sample" || !w.exists("r.html") {
		t.Error("the photo was replaced, or the missing report was not written")
	}
}

func TestASweepsFolderHoldsOnlyTheNewSlices(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o s.npy --columns 32 --rows 1 --views 40")
	holds := func(want ...string) {
		t.Helper()
		var got []string
		for name := range w.contents() {
			if name, ok := strings.CutPrefix(name, "t/"); ok {
				got = append(got, name)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("the folder holds %v, want %v", got, want)
		}
	}
	w.expect(0, "sweep s.npy --backend cpu --vary center=14:17:1 -o t/")
	w.write("t/07_center_mine.tif", w.read("s.npy"))
	w.expect(0, "sweep s.npy --backend cpu --vary filter=ramp,hann -o t/ --overwrite")
	holds("00_filter_ramp.tif", "01_filter_hann.tif", "07_center_mine.tif", "sheet.png")
	w.refuses("center s.npy --backend cpu --sweep 15:16 -o t/", "00_filter_ramp.tif", "--overwrite")
	w.refuses("sweep s.npy --backend cpu --method sirt --support t/01_filter_hann.tif --vary iterations=1,2 -o t/ --overwrite", "the input")
	w.expect(0, "center s.npy --backend cpu --sweep 15:16 -o t/ --overwrite")
	holds("07_center_mine.tif", "center_0015.00.tif", "center_0016.00.tif")
}
