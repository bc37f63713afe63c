package main

import (
	"bytes"
	"fmt"
	"image/png"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/tools/sweep"
)

func TestEachFileOfASweepIsASingleRun(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.h5 --object porous --columns 80 --rows 24 --views 90 --noise 0.01 --center 41 --faults rings,zingers=0.002,hardening,motion=0.5")
	const phase = " --phase paganin --energy 25keV --propagation-distance 10mm --pixel-size 1um --delta-beta 50"
	for i, c := range []struct{ vary, values, flags string }{
		{"center=40:41:0.5", "40 40.5 41", " --rings all --zingers auto"},
		{"center=40,42", "40 42", " --tilt 2" + phase},
		{"center=40,42", "40 42", " --shifts auto"},
		{"delta-beta=100:20:40", "100 60 20", phase + " --hardening auto"},
		{"energy=20keV:30keV:10keV", "20keV 30keV", phase},
		{"rings=none;all;all,wavelet", "none all all,wavelet", " --zingers auto" + phase},
		{"filter=ramp,hann", "ramp hann", " --bin 2"},
		{"tilt=-1,0,90", "-1 0 90", " --center 11 --accept axes"},
		{"hardening=0:0.2:0.1", "0 0.1 0.2", ""},
		{"zingers=none,auto,0.1", "none auto 0.1", " --tilt 1"},
		{"angles=0:180;0:-180", "0:180 0:-180", ""},
		{"slices=3,20", "3 20", " --shifts auto"},
		{"iterations=2,4", "2 4", " --method sirt"},
		{"source-axis=5cm,6cm", "5cm 6cm", " --geometry cone --source-detector 10cm --pixel-size 0.1mm --angles 0:360 --center 41"},
	} {
		var result struct{ Sweep []sweep.Trial }
		common := "a.h5 --backend cpu --slices 10" + c.flags
		w.decode(w.expect(0, fmt.Sprintf("sweep %s --json --vary %s -o %d/", common, c.vary, i)), &result)
		flag, _, _ := strings.Cut(c.vary, "=")
		var values, paths []string
		for _, trial := range result.Sweep {
			values, paths = append(values, trial.Value), append(paths, trial.Path)
			w.expect(0, fmt.Sprintf("recon %s --%s %s -o one.tif --overwrite", common, flag, trial.Value))
			w.expect(0, "diff one.tif "+trial.Path)
			if !strings.HasSuffix(trial.Path, "_"+strings.ReplaceAll(trial.Value, ":", "_")+".tif") {
				t.Errorf("%s is in %s", trial.Value, trial.Path)
			}
		}
		if strings.Join(values, " ") != c.values || !slices.IsSorted(paths) {
			t.Errorf("%s gives %q in %q", c.vary, values, paths)
		}
		if sheet, err := png.DecodeConfig(bytes.NewReader(w.read(fmt.Sprint(i, "/sheet.png")))); err != nil || sheet.Width < 160 {
			t.Errorf("%s: the sheet is %d wide: %v", c.vary, sheet.Width, err)
		}
	}
}

func TestASweepIsRefusedBeforeItWrites(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.h5 --columns 40 --rows 2 --views 30")
	for vary, phrase := range map[string]string{
		"centre=1,2": `"center"`, "center": "FLAG=VALUES", "center=1:2": "FIRST:LAST:STEP", "center=1:2:0": "larger step",
		"center=20:90:10": "at --center 90", "threads=1,2": "changes no slice", "filter=ramp,han": "hann",
		"delta-beta=1,2": "without --phase", "center=19 --vary tilt=1": "one setting",
	} {
		if w.expect(2, "sweep a.h5 --backend cpu -o trials/ --vary "+vary, phrase); w.exists("trials") {
			t.Fatalf("--vary %s left a folder", vary)
		}
	}
	const line = "sweep a.h5 --backend cpu -o trials/ --vary center=19,20"
	w.expect(0, line)
	w.expect(2, line, "--overwrite")
	w.expect(0, line+" --overwrite")
}
