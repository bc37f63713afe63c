//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/cluster/submit"
)

// withSbatch returns the workplace with an sbatch of its own, and no other, on the PATH.
func (w workplace) withSbatch(script string) workplace {
	w.Helper()
	if err := os.WriteFile(w.path("sbatch"), []byte("#!/bin/sh\n"+script+"\n"), 0o777); err != nil {
		w.Fatal(err)
	}
	w.env = append(w.env, "PATH="+w.dir)
	return w
}

// runTask runs a script as Slurm would, from another folder.
func (w workplace) runTask(script string, task int) string {
	w.Helper()
	command := exec.CommandContext(w.Context(), "/bin/sh", "-c", script)
	command.Dir, command.Env = "/", slices.Concat(os.Environ(), w.env, []string{fmt.Sprint("SLURM_ARRAY_TASK_ID=", task)})
	out, err := command.CombinedOutput()
	if err != nil {
		w.Fatalf("%v from\n%s\n%s", err, script, out)
	}
	return string(out)
}

func TestSubmitDecidesOnceAndQueuesTwoJobs(t *testing.T) {
	w := newWorkplace(t).withSbatch(`echo "$*" >>calls; echo '41;cluster'`)
	w.expect(0, smallScan)
	w.write("site.yaml", []byte("filter: hann\npartition: gpu\n"))
	w.env = append(w.env, "TOMOGL_CONFIG=site.yaml", "TOMOGL_RINGS=sorting")
	const flags = " --dtype uint16 --tilt auto --signal counts --flats none --darks none"
	single := w.recon("scan.h5" + flags)
	const line = "submit scan.h5 -o v/ --json --shards 3 --account lab --time 1:00:00 --gpus 1 --cpus 2 --job-memory 2GiB --sbatch-arg=--qos=high" + flags
	var got struct {
		submit.Submission
		Decisions
	}
	w.decode(w.expect(0, line), &got)
	calls := strings.Split(string(w.read("calls")), "\n")
	for i, options := range []string{"--array=0-2 --gres=gpu:1 --requeue", "--dependency=afterany:41"} {
		for option := range strings.FieldsSeq(options + " --partition=gpu --account=lab --time=1:00:00 --cpus-per-task=2 --mem=2048M --qos=high") {
			if !slices.Contains(strings.Fields(calls[i]), option) {
				t.Errorf("sbatch %s lacks %s", calls[i], option)
			}
		}
	}
	w.expect(0, "info v", "missing shards  0, 1, 2")
	w.expect(2, line, "shards have begun")

	w.write("site.yaml", []byte("broken"))
	for _, task := range []int{2, 0} {
		if out := w.runTask(got.Script, task); strings.Contains(out, "guess") || strings.Contains(out, "found") {
			t.Errorf("a task decided something:\n%s", out)
		}
	}
	w.write("site.yaml", []byte("filter: hann\n"))
	if w.decode(w.expect(0, line+" --resume"), &got); !slices.Equal(got.Tasks, []int{1}) {
		t.Errorf("--resume queues tasks %v", got.Tasks)
	}
	w.runTask(got.Script, 1)
	if out := w.runTask(got.FinishScript, 0); !strings.Contains(out, single.SHA256) {
		t.Errorf("the digest is not a single run's:\n%s", out)
	}
	w.expect(0, "recon scan.h5 -o v/ --resume"+flags, "already finished")
}

func TestFileNamesStayTextInTheScript(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, smallScan)
	w.recon("scan.h5")
	const name = "-a 'b' \"c\" $(touch made) `touch made` %j\n#SBATCH --nodes=9\ntouch made\r\n"
	if err := os.Rename(w.path("scan.h5"), w.path(name+".h5")); err != nil {
		t.Fatal(err)
	}
	command := w.command("submit --dry-run --backend cpu --shards 9")
	command.Args = append(command.Args, "--output="+name+".zarr", "--", name+".h5")
	script, err := command.Output()
	if err != nil || w.exists(name+".zarr.partial") || strings.Contains(string(script), "\n#SBATCH --nodes=9") || !strings.Contains(string(script), "--array=0-1\n") {
		t.Fatalf("%v, with\n%s", err, script)
	}
	w.runTask(string(script), 1)
	w.runTask(string(script), 0)
	if err := os.Rename(w.path(name+".zarr"), w.path("v.zarr")); err != nil || w.exists("made") {
		t.Fatalf("the name was not taken as text: %v", err)
	}
	w.expect(0, "diff out.npy v.zarr")
}

func TestSubmitThatCannotQueue(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, smallScan)
	w.env = []string{"PATH=" + w.dir}
	w.expect(2, "submit scan.h5 -o v/", "sbatch is not on the PATH", "--dry-run")
	w = w.withSbatch("echo 'invalid partition specified' >&2; exit 1")
	w.expect(2, "submit scan.h5 -o v.tif", "cannot share one .tif file")
	w.expect(2, "submit scan.h5 -o v/ --time soon", "--time", "minutes")
	w.expect(2, "submit scan.h5 -o v/ --sbatch-arg=--array=1", "--shards")
	if w.expect(2, "submit scan.h5 -o v/", "invalid partition"); w.exists("v.partial") {
		t.Error("a refused job left its work folder")
	}
}

// Each cluster counts its jobs by itself, so the number alone is somebody else's job.
func TestJobsFollowTheArrayToItsCluster(t *testing.T) {
	w := newWorkplace(t).withSbatch(`[ -e first ] && { echo "$*" >second; exit 1; }; : >first; echo '4711;beta'`)
	if err := os.WriteFile(w.path("scancel"), []byte("#!/bin/sh\necho \"$*\" >cancelled\n"), 0o777); err != nil {
		t.Fatal(err)
	}
	w.expect(0, smallScan)
	w.expect(2, "submit scan.h5 -o v/ --sbatch-arg=--clusters=alpha,beta", "job 4711 is cancelled")
	if second, cancelled := string(w.read("second")), string(w.read("cancelled")); cancelled != "--clusters=beta 4711\n" ||
		!strings.HasSuffix(second, " --clusters=beta --dependency=afterany:4711\n") {
		t.Errorf("ran sbatch %sand scancel %s", second, cancelled)
	}
}
