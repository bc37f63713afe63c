package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestUnwritableReportIsFoundFirst(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, smallScan)
	for _, flag := range []string{"--report /proc/r.html", "--preview /proc/p.png"} {
		w.expect(2, "recon scan.h5 -o v.tif "+flag, "no file can be made in /proc")
		if w.exists("v.tif") || w.exists("v.tif.partial") {
			t.Errorf("%s: the volume was begun", flag)
		}
	}
}

func TestResumingACutOffStackNamesTheCause(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, smallScan)
	for _, name := range []string{"v.tif", "v.h5"} {
		line := "recon scan.h5 --backend cpu -o " + name
		w.expect(0, line)
		whole := w.read(name)
		for _, size := range []int{len(whole) / 2, len(whole) - 600, len(whole) - 1} {
			w.write(name, whole[:size])
			w.expect(2, line+" --resume", "cut off", "--overwrite")
		}
	}
}

func TestPreviewNumbersItsSliceAsTheInputsRow(t *testing.T) {
	w := newWorkplace(t)
	// All rows are alike, so only the label can tell their pictures apart.
	w.python(`np.save('scan.npy', np.tile(np.hanning(32).astype('f4'), (20, 12, 1)))`)
	picture := func(slices string) string {
		w.expect(0, "recon scan.npy --backend cpu --center middle -o v.npy --overwrite --preview p.png --slices "+slices)
		return string(w.read("p.png"))
	}
	if picture("0") == picture("7") {
		t.Error("slices 0 and 7 have one label")
	}
	if picture("0:12:5") == picture("1:12:5") {
		t.Error("slices 5 and 6 have one label")
	}
}

func TestAnglesFromANamedColumn(t *testing.T) {
	w := newWorkplace(t)
	w.python(`
np.save('scan.npy', np.tile(np.hanning(32).astype('f4'), (60, 1)))
np.savetxt('log.csv', np.c_[np.arange(60) * 2.1, np.arange(60) * 3], '%g', ',', header='time,pos', comments='')`)
	const line = "recon scan.npy -o v.npy --overwrite --backend cpu --center middle --angles log.csv"
	w.expect(2, line, `column 2 "pos", 0 to 177`, "--angles log.csv:COLUMN")
	w.expect(0, line+":pos", "from 0 to 177 degrees")
	w.expect(0, line+":2", "from 0 to 177 degrees")
}

func TestSubmitQueuesBothJobsOrNeither(t *testing.T) {
	const line = "submit scan.h5 --partition gpu --gpus a100:2 -o "
	w := newWorkplace(t).withSbatch(`echo "$*" >>calls; case "$*" in *--gres=gpu*) echo 41;; *) exit 1;; esac`)
	w.expect(0, smallScan)
	w.expect(0, line+"both/", "asks for a GPU too")
	if calls := string(w.read("calls")); !strings.HasSuffix(calls, "--dependency=afterany:41 --gres=gpu:a100:1\n") {
		t.Errorf("sbatch was called with\n%s", calls)
	}
	w = w.withSbatch(`case "$*" in *--array*) echo 42;; *) echo QOSMaxSubmitJobPerUserLimit >&2; exit 1;; esac`)
	if err := os.WriteFile(w.path("scancel"), []byte("#!/bin/sh\necho \"$*\" >cancelled\n"), 0o777); err != nil {
		t.Fatal(err)
	}
	w.expect(2, line+"neither/", "nothing is queued", "QOSMaxSubmitJobPerUserLimit")
	if string(w.read("cancelled")) != "42\n" || w.exists("neither.partial") {
		t.Error("the array or its work folder stays")
	}
}

func TestDefaultBudgetFollowsUlimit(t *testing.T) {
	w := newWorkplace(t)
	w.python(`np.save('scan.npy', np.tile(np.hanning(32).astype('f4'), (60, 1)))`)
	// One such slice takes 1 GiB. Go's runtime leaves less than that of 2 GiB of addresses.
	command := w.command("recon scan.npy -o v.npy --backend cpu --center middle --size 16384")
	limited := exec.CommandContext(t.Context(), "/bin/sh", "-c", `ulimit -v 2097152; exec "$@"`, "sh")
	limited.Args, limited.Dir, limited.Env = append(limited.Args, command.Args...), command.Dir, command.Env
	if out, _ := limited.CombinedOutput(); !strings.Contains(string(out), "to spare") {
		t.Errorf("got %s", out)
	}
}

func TestBatchKeepsAFileThatAnotherScanLinksTo(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, smallScan)
	w.python(`
import shutil
shutil.copy('scan.h5', 'scan.nxs')
with h5py.File('other.nxs', 'w') as f:
    f['exchange'] = h5py.ExternalLink('scan.h5', 'exchange')`)
	w.expect(2, "recon scan.nxs other.nxs -o {name}.h5 --overwrite", "output scan.h5: it is the input")
	if string(w.read("scan.h5")) != string(w.read("scan.nxs")) {
		t.Error("the linked file was replaced")
	}
}
