package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"testing"
)

// smallScan has two Zarr chunks' worth of rows, and an axis that must be searched for.
const smallScan = "phantom -o scan.h5 --columns 64 --views 90 --rows 40 --center 33.25 --noise 0.01"

func TestShardsInAnyOrderHaveTheDigestOfASingleRun(t *testing.T) {
	for name, flags := range map[string]string{
		"v/":     " --dtype uint16 --rings all --zingers auto",
		"v.zarr": " --tilt 0.5 --phase paganin --delta-beta 100 --energy 20keV --propagation-distance 50mm --pixel-size 2um",
		"cone/":  " --geometry cone --source-axis 400mm --source-detector 900mm --pixel-size 0.2mm --center 33.25 --slices 3:30:2",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkplace(t)
			w.expect(0, smallScan+" --angles 0:360")
			single := w.recon("scan.h5 --preview single.png" + flags)
			line := "recon scan.h5 --backend cpu --preview shards.png -o " + name + flags
			w.expect(0, line+" --shard 2/3", "wrote shard 2 of 3", "done too: 0-1")
			w.expect(0, line+" --shard 0/3")
			w.expect(0, "info "+name, "not finished", "missing shards  1\n")
			w.expect(2, line+" --shard finish", "missing: 1")
			w.expect(2, line+" --shard 1/3 --filter hann", `filter was "ramp"`)
			w.expect(2, line+" --shard 1/4", "was 3 and is now 4")
			if w.exists(name) || w.exists("shards.png") {
				t.Fatal("the output has its name before its last shard")
			}
			for _, shard := range []string{"1/3", "finish", "0/3 --resume"} {
				var got made
				w.decode(w.expect(0, line+" --json --shard "+shard), &got)
				if got.SHA256 != single.SHA256 || got.Corrected != single.Corrected || got.Clipped != single.Clipped {
					t.Errorf("--shard %s gives %+v, and a single run %+v", shard, got.Summary, single.Summary)
				}
				if !bytes.Equal(w.read("shards.png"), w.read("single.png")) {
					t.Errorf("the preview of --shard %s differs", shard)
				}
			}
			w.expect(0, "diff out.npy "+name)
		})
	}
}

func TestShardsThatRunAtOnce(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, smallScan)
	w.recon("scan.h5 --slices 0:5")
	var running []*exec.Cmd
	for i := range 7 {
		command := w.command(fmt.Sprintf("recon scan.h5 --backend cpu --slices 0:5 -o v/ --shard %d/7", i))
		command.Stderr = new(bytes.Buffer)
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		running = append(running, command)
	}
	for _, command := range running {
		if err := command.Wait(); err != nil {
			t.Errorf("%v: %v\n%s", command.Args, err, command.Stderr)
		}
	}
	if w.expect(0, "diff out.npy v"); w.exists("v.partial") {
		t.Error("the work folder is left")
	}
}

func TestBadShards(t *testing.T) {
	w := newWorkplace(t)
	w.expect(2, "recon scan.h5 -o v/ --shard 3/3", "from 0 to 2")
	w.expect(2, "recon scan.h5 -o v/ --shard 3", "I/N")
	w.expect(2, "recon scan.h5 -o v.h5 --shard 0/3", "cannot share one .h5 file")
}

func TestInfoAndDiffKnowOurOutputs(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, smallScan)
	const line = "recon scan.h5 --backend cpu --center 33.25 --slices 18:22 --filter hann -o "
	w.expect(0, line+"v.raw --sync")
	// Every value lies in the range, so it is rounded by at most half of a step of 1/255.
	for _, name := range []string{"v.tif", "v.mrc", "v.h5", "v.zarr", "v/", "bytes.raw"} {
		w.expect(0, line+name+" --dtype uint8 --range=-0.25:0.75")
		w.expect(0, "diff v.raw "+name+" --tolerance 0.00197", "stored scale")
		w.expect(0, "diff v.tif "+name)
		w.expect(0, "info "+name, "is a volume", "4 x 64 x 64", "hann", "33.25")
	}
	w.expect(1, "diff v.raw v.tif --tolerance 0.001")
	// The same integers stand for other values.
	w.expect(0, line+"shifted.tif --dtype uint8 --range=0.75:1.75")
	w.expect(1, "diff v.tif shifted.tif --tolerance 0.5")

	var got outputInfo
	if w.decode(w.expect(0, "info --json v.raw"), &got); !got.Finished || !slices.Equal(got.Shape, []int{4, 64, 64}) || got.FirstSlice != 18 {
		t.Errorf("got %+v", got)
	}
	w.expect(0, "info scan.h5", "recon would use")
}
