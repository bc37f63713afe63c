package tomogl_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/testkit/beamline"
)

// change is a value for a setting, and the other settings that it needs to have an effect.
type change struct{ value, context string }

const (
	tv    = "method=tv iterations=2"
	posed = "angles= center= height=4 "
)

// changes has those settings for which no choice, hint or example of the table will do.
var changes = map[string][]change{
	"axes": {{"angle,column,row", "center=5 flats=none darks=none signal=counts"}}, "angles": {{"0:-360", ""}},
	"angle-unit": {{"rad", ""}}, "flats": {{"none", ""}, {"flats2.raw", ""}}, "darks": {{"none", ""}},
	"keys": {{"keys.txt", ""}}, "shape": {{"24,20,40", "flats=none darks=none"}}, "input-dtype": {{"int16", ""}},
	"signal": {{"attenuation", "flats=none darks=none"}, {"transmission", "flats=none darks=none"}},
	"air":    {{"0:3", ""}}, "slices": {{"0:5", "slices=5:10"}}, "views": {{"1:", ""}}, "bin": {{"2", ""}},
	"columns": {{"1:", "columns=:39"}}, "center": {{"20.25", ""}, {"middle", ""}}, "cutoff": {{"0.5", ""}},
	"size": {{"42", "roi=0,0,9,9"}}, "roi": {{"1,0,9,9", "roi=0,0,9,9"}},
	"pixel-size": {{"2um", ""}, {"3um", "pixel-size=2um"}, {"0.3mm", cone}, {"3um", phase}, {"2um,3um", "pixel-size=2um"},
		{"3um", "pixel-size=2um voxel-size=2um size=9 height=4"}},
	"geometry": {{"fan", cone}}, "source-axis": {{"91mm", cone}}, "source-detector": {{"201mm", cone}},
	"center-row": {{"3", cone}}, "zingers": {{"auto", ""}, {"0.01", "zingers=2"}}, "tilt": {{"0.5", ""}},
	"phase": {{"none", phase}}, "delta-beta": {{"60", phase}}, "energy": {{"20keV", phase}},
	"propagation-distance": {{"60mm", phase}},
	"ring-size":            {{"5", "rings=sorting"}, {"5", "rings=all"}},
	"ring-large-size":      {{"9", "rings=large"}, {"9", "rings=dead"}, {"9", "rings=all"}},
	"ring-snr":             {{"1e6", "rings=dead ring-large-size=9"}, {"1e6", "rings=all ring-large-size=9"}},
	"ring-level":           {{"1", "rings=wavelet"}}, "ring-sigma": {{"3", "rings=wavelet"}},
	"iterations": {{"3", tv}}, "strength": {{"9", tv}}, "strength-scale": {{"9", tv}}, "bounds": {{"none", tv}},
	"support": {{"left.npy", tv}, {"left.npy", tv + " support=all.npy"}}, "extent": {{"50", tv}},
	"subsets": {{"2", cone + "method=sirt iterations=2 bounds=0:"}}, "blur": {{"0", tv}}, "weights": {{"0.01", tv}}, "air-level": {{"0.1", tv}},
	"thickness": {{"30", "roi=0,0,9,9"}}, "dose": {{"0,0,3,10", ""}}, "zinger-size": {{"8", "zingers=0.01"}},
	"shifts": {{"a.txt", ""}, {"a.txt", "shifts=b.txt"}}, "save-shifts": {{"saved.csv", "shifts=a.txt"}},
	"hardening": {{"0.1", ""}, {"0.1", "hardening=0.2"}}, "rings": {{"all", ""}, {"all,wavelet", "rings=all"}},
	"pitch": {{"0.1mm", cone}, {"0.2mm", cone + "pitch=0.1mm height=4"}}, "lamino-angle": {{"20", ""}}, "slant": {{"3", cone}}, "tip": {{"3", cone}},
	"stage-offset": {{"1mm", cone}}, "detector": {{"curved", cone}}, "height": {{"5", "height=4 slices=0:4"}},
	"voxel-size": {{"3um", "pixel-size=2um size=9 height=4"}}, "origin": {{"0,0,0.002", "pixel-size=2um height=4"}},
	"vectors": {{"b.poses", posed + "vectors=a.poses"}}, "save-vectors": {{"saved.poses", ""}},
	"series": {{"24", "angles=0:720"}, {"24:12", "angles=0:720 series=24"}}, "steps": {{"0", "angles=0:720 series=24 steps=1"}},
	"times": {{"2", "angles=0:720 series=24"}}, "flat-model": {{"dynamic", "flats=moving.raw"}},
	"method": {{"fourier", ""}, {"sirt", tv}, {"cgls", tv}, {"hierarchical", cone}},
	"flip":   {{"x", ""}, {"z", "flip=x"}}, "metal": {{"0.08", ""}},
	"planes": {{"slices", "planes=specimen"}},
	"range":  {{"0:1", "dtype=uint16"}}, "output": {{"./out.zarr", ""}},
	"backend": {{"reference", ""}}, "kernel": {{"generic", ""}}, "device": {{"cpu", ""}},
	"threads": {{"3", ""}}, "memory": {{"2MiB", ""}}, "scratch": {{".", ""}}, "shards": {{"2", ""}},
	"strict": {{"true", "accept=repaired"}}, "shard": {{"0/1", ""}},
	"require-hardware": {{"false", ""}}, // it can only refuse a device
}

func changesOf(row *setting.Row) (all []change) {
	values := slices.Concat(row.Choices, row.Hints, []string{row.Example})
	switch {
	case changes[row.Name] != nil:
		return changes[row.Name]
	case row.Value == "":
		values = []string{"true"}
	case row.Choices == nil && row.Example != "":
		values = []string{row.Example}
	}
	for _, value := range values {
		if value != "" && value != row.Preset {
			all = append(all, change{value, ""})
		}
	}
	return all
}

// withoutEmpty returns a line without the settings that it gives an empty value.
func withoutEmpty(line string) string {
	words := strings.Fields(line)
	return strings.Join(slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return slices.Contains(words, word[:strings.Index(word, "=")+1])
	}), " ")
}

// It walks the table, so that a new setting is tried without being named here.
func TestResumingIsRefusedIfASettingChangesTheSamples(t *testing.T) {
	t.Chdir(t.TempDir())
	a := flawed(48, 10, 40)
	for i := range 48 * 10 { // a stuck column
		*beamline.Sample(a, i/10, i%10, 28) = 5000
	}
	var moving []uint16 // eight flats, whose slope changes
	for i := range 8 * 10 * 40 {
		moving = append(moving, uint16(30000+(i/400-4)*(i%40-20)*20))
	}
	for name, data := range map[string][]byte{
		"moving.raw": mem.Cast[byte](moving),
		"scan.raw":   a.Projections.Data, "flats.raw": a.Flats.Data, "flats2.raw": a.Flats.Data[:800],
		"darks.raw": a.Darks.Data, "a.txt": []byte(strings.Repeat("0.5 1\n", 48)), "b.txt": []byte(strings.Repeat("1 0.5\n", 48)),
		"keys.txt": []byte("3\n" + strings.Repeat("0\n", 47)),
	} {
		must(t, os.WriteFile(name, data, 0o666))
	}
	for name, count := range map[string]int{"left.npy": 900, "all.npy": 1600} {
		support := append(slices.Repeat([]float32{1}, count), make([]float32, 1600-count)...)
		_, err := output.Save(t.Context(), output.Spec{Path: name, Shape: [3]int{1, 40, 40}}, support)
		must(t, err)
	}
	const base = "shape=48,10,40 input-dtype=uint16 flats=flats.raw darks=darks.raw " +
		"angles=0:360 center=20 output=out.zarr accept=geometry,wrong-span,unlike-turns,direction "
	run := func(line string) (samples []byte, err error) {
		if _, err := tomogl.Reconstruct(t.Context(), "scan.raw", options(t, withoutEmpty(base+line))); err != nil {
			return nil, err
		}
		chunks, err := filepath.Glob("out.zarr/0/*/*/*/*") // of a series
		if chunks == nil {
			chunks, err = filepath.Glob("out.zarr/0/*/*/*")
		}
		for _, chunk := range chunks {
			data, unread := os.ReadFile(chunk)
			samples, err = append(samples, data...), errors.Join(err, unread)
		}
		return samples, err
	}
	for _, line := range []string{"save-vectors=a.poses", "save-vectors=b.poses center=20.5"} {
		_, err := run("overwrite=true " + cone + line)
		must(t, err)
	}
	for _, row := range setting.Table() {
		if row == setting.Join.Row || row == setting.Offsets.Row { // they need several inputs, and have tests of their own
			continue
		}
		tried := changesOf(row)
		if tried == nil {
			t.Errorf("%s has no other value to try: give its row an example, or add it to changes", row.Name)
		}
		changesSamples := false
		for _, c := range tried {
			line := c.context + " " + row.Name + "=" + c.value
			fresh, err := run("overwrite=true " + line)
			if err != nil {
				t.Fatalf("%s: %v", line, err)
			}
			first, err := run("overwrite=true " + c.context)
			if err != nil {
				t.Fatalf("%s: %v", line, err)
			}
			_, refusal := run("resume=true " + line)
			differs := !slices.Equal(first, fresh)
			changesSamples = changesSamples || differs
			switch {
			case differs && (refusal == nil || !strings.Contains(refusal.Error(), "settings")):
				t.Errorf("%s changes the samples, and --resume gives %v", line, refusal)
			case !differs && refusal != nil && !row.Decisive() && row.Group != setting.InputGroup:
				t.Errorf("%s changes no sample, and --resume gives %v", line, refusal)
			}
		}
		if row.Decisive() && !changesSamples {
			t.Errorf("no value of %s changed the samples, so its identity is not tested: add one to changes", row.Name)
		}
	}
}
