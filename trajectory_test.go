package tomogl_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl"
	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/testkit/beamline"
)

const (
	bench = "geometry=cone source-axis=60mm source-detector=120mm pixel-size=1mm center=16.3 "
	rays  = "pixel-size=0.5mm center=15.2 "
)

// trajectories has the settings of each, and its turns.
var trajectories = []struct {
	line  string
	turns int
}{
	{bench + "pitch=6mm", 6}, {rays + "pitch=-9mm tilt=1", 4}, {bench + "lamino-angle=25", 1}, {rays + "lamino-angle=-30", 1},
	{bench + "slant=4 tip=-3 tilt=1.5 center-row=6", 1}, {bench + "detector=curved", 1}, {bench + "stage-offset=1mm", 1},
	{bench + "pixel-size=1mm,1.5mm", 1}, {bench + "voxel-size=0.7mm origin=1,0,0.5", 1},
}

// writeScan stores a scan with flats before, amid and after its views, and with some flaws. It returns the settings that read it.
func writeScan(t *testing.T, line string, turns int) string {
	t.Helper()
	const rows, columns = 16, 32
	views := 45 * turns
	a := beamline.Grains(t, line, float64(turns), views, rows, columns)
	for view := 3; view < views; view += 7 {
		*beamline.Sample(a, view, 6+view%4, 9), *beamline.Sample(a, view, 7, 20) = 0, 60000
	}
	flat, frame := 2*rows*columns, a.Projections.Data
	data := slices.Concat(a.Darks.Data, a.Flats.Data[:flat], frame[:20*flat], a.Flats.Data[flat:], frame[20*flat:], a.Flats.Data[:flat])
	keys := "2\n1\n" + strings.Repeat("0\n", 20) + "1\n" + strings.Repeat("0\n", views-20) + "1\n"
	must(t, errors.Join(os.WriteFile("scan.raw", data, 0o666), os.WriteFile("keys.txt", []byte(keys), 0o666)))
	return fmt.Sprintf("shape=%d,%d,%d input-dtype=uint16 keys=keys.txt ", views+4, rows, columns)
}

// outcome is a run's volume and what its JSON says.
type outcome struct {
	volume     []float32
	Shape      []int
	Repaired   int
	Zingers    int      `json:"zingers_removed"`
	Stripes    int      `json:"stripe_columns_repaired"`
	Codes      []string `json:"warning_codes"`
	Trajectory string
	Height     int
}

func reconstruct(t *testing.T, name, line string) (o outcome, err error) {
	t.Helper()
	scan, err := tomogl.Open(t.Context(), name, options(t, line))
	must(t, err)
	defer scan.Close()
	recipe, err := scan.Decide(t.Context())
	if err != nil {
		return o, err
	}
	shape := recipe.Shape()
	o.volume = make([]float32, shape[0]*shape[1]*shape[2])
	summary, err := recipe.RunInto(t.Context(), o.volume)
	if err != nil {
		return o, err
	}
	text, err := json.Marshal(summary)
	return o, errors.Join(err, json.Unmarshal(text, &o))
}

func reconstructed(t *testing.T, name, line string) outcome {
	t.Helper()
	o, err := reconstruct(t, name, line)
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return o
}

func TestEveryTrajectoryHasTheSameBitsAndCountsHoweverItIsCut(t *testing.T) {
	random := rand.New(rand.NewPCG(22, 1))
	corrections := []string{"", "views=::3", "bin=2 zingers=0.3", "rings=dead ring-large-size=9 columns=1:", "air=0:2 " + phase + "pixel-size=1mm", ""}
	for i, trajectory := range slices.Concat(trajectories, trajectories[:1], trajectories[:1], trajectories[:1], trajectories[2:3]) {
		t.Chdir(t.TempDir())
		line := writeScan(t, trajectory.line, trajectory.turns) +
			fmt.Sprintf("%s %s angles=0:%d ", corrections[i%len(corrections)], trajectory.line, 360*trajectory.turns)
		want := reconstructed(t, "scan.raw", line)
		if i%len(corrections) == 0 && !slices.Equal(want.Codes, []string{"repaired"}) {
			t.Errorf("%s warns of %v", line, want.Codes)
		}

		budget := "memory=1KiB"
		if _, err := reconstruct(t, "scan.raw", line+budget); err != nil {
			budget = "memory=" + regexp.MustCompile(`--memory (\w+) would do`).FindStringSubmatch(err.Error())[1]
		}
		got := reconstructed(t, "scan.raw", line+budget+fmt.Sprintf(" threads=%d", 1+random.IntN(4)))
		if !slices.Equal(got.volume, want.volume) || got.Repaired != want.Repaired || got.Zingers != want.Zingers || got.Stripes != want.Stripes {
			t.Errorf("%s differs with %s", line, budget)
		}

		height, pixels := want.Shape[0], want.Shape[1]*want.Shape[2]
		perSlice := 1 // of the numbers of --slices
		if want.Height == 0 && strings.Contains(line, "bin=2") {
			perSlice = 2
		}
		first, step := random.IntN(height), 1+random.IntN(20)
		some := reconstructed(t, "scan.raw", line+fmt.Sprintf("slices=%d::%d", first*perSlice, step*perSlice))
		for k := range some.Shape[0] {
			if !slices.Equal(some.volume[k*pixels:][:pixels], want.volume[(first+k*step)*pixels:][:pixels]) {
				t.Errorf("%s: slice %d differs in a selection", line, first+k*step)
			}
		}

		var summary *tomogl.Summary
		var err error
		for _, shard := range random.Perm(3) {
			summary, err = tomogl.Reconstruct(t.Context(), "scan.raw", options(t, line+fmt.Sprintf("output=out/ report=r.html shard=%d/3", shard)))
			must(t, err)
		}
		whole, err := tomogl.Reconstruct(t.Context(), "scan.raw", options(t, line+"output=out.npy"))
		must(t, err)
		text, err := json.Marshal(summary)
		must(t, errors.Join(err, json.Unmarshal(text, &got)))
		if summary.SHA256 != whole.SHA256 || got.Repaired != want.Repaired || got.Zingers != want.Zingers || got.Stripes != want.Stripes {
			t.Errorf("%s: shards give %s and %d, %d and %d repairs, and one run %s and %d, %d and %d", line,
				summary.SHA256, got.Repaired, got.Zingers, got.Stripes, whole.SHA256, want.Repaired, want.Zingers, want.Stripes)
		}
	}
}

func TestAHelixCountsEachRepairOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	helix := trajectories[0]
	line := writeScan(t, helix.line, helix.turns) + helix.line + " angles=0:2160 height=200 "
	for _, correction := range []string{"", "air=0:2", "rings=sorting"} {
		if got, dead := reconstructed(t, "scan.raw", line+correction).Repaired, (45*helix.turns+3)/7; got != dead {
			t.Errorf("%q counts %d of the %d dead samples", correction, got, dead)
		}
	}
}

func TestALostBeamIsFoundLateInAHelix(t *testing.T) {
	a := beamline.Grains(t, rays+"pitch=5mm", 12, 600, 16, 32)
	for i := range 3 * 16 * 32 {
		*beamline.Sample(a, 500+i/512, i/32%16, i%32) = uint16(110 + i%7)
	}
	_, summary, err := toMemory(t.Context(), a, options(t, rays+"pitch=5mm size=8"))
	must(t, err)
	if len(summary.Warnings) != 1 || !strings.Contains(summary.Warnings[0].Text, "3 views (500:503)") {
		t.Errorf("the warnings are %q", summary.Warnings)
	}
}

// distance returns the length of the difference of two volumes, as a share of the second's.
func distance(got, want []float32) float64 {
	if len(got) != len(want) {
		return math.Inf(1)
	}
	var errors, squares float64
	for i, value := range want {
		errors, squares = errors+float64((got[i]-value)*(got[i]-value)), squares+float64(value*value)
	}
	return math.Sqrt(errors / squares)
}

func TestSavedVectorsAndPreparedScansGiveTheSameVolume(t *testing.T) {
	for i, trajectory := range trajectories {
		t.Chdir(t.TempDir())
		grid := " size=24 height=3 mask=none"
		if strings.HasPrefix(trajectory.line, rays+"pitch") { // its backprojection has a kernel of its own, which poses do not get
			grid += " method=cgls iterations=2"
		}
		file := writeScan(t, trajectory.line, trajectory.turns) + []string{"", "bin=3 views=4: ", "columns=2: "}[i%3]
		line := file + fmt.Sprintf("%s angles=0:%d", trajectory.line, 360*trajectory.turns)
		want := reconstructed(t, "scan.raw", line+grid+" save-vectors=poses.txt")

		posed := file + "vectors=poses.txt"
		slicing := grid
		for word := range strings.FieldsSeq(trajectory.line) {
			if regexp.MustCompile(`^(voxel-size|origin)=`).MatchString(word) {
				slicing += " " + word
			} else if word == "detector=curved" {
				posed += " " + word
			}
		}
		if !strings.Contains(line, "cone") {
			posed += " geometry=parallel"
		}
		got := reconstructed(t, "scan.raw", posed+slicing)
		if d := distance(got.volume, want.volume); d > 0.01 || got.Trajectory != want.Trajectory {
			t.Errorf("%s: its vectors are a %s, and give a volume that is off by %.2g", line, got.Trajectory, d)
		}

		for made, want := range map[string]outcome{line: want, posed: got} {
			scan, err := tomogl.Open(t.Context(), "scan.raw", options(t, made+" output=frames.npy overwrite=true"))
			must(t, err)
			recipe, err := scan.Decide(t.Context())
			must(t, err)
			_, err = recipe.Prepare(t.Context())
			must(t, errors.Join(err, scan.Close()))
			if d := distance(reconstructed(t, "frames.npy", slicing).volume, want.volume); d != 0 {
				t.Errorf("%s: the prepared scan is off by %.2g", made, d)
			}
			facts, err := os.ReadFile("frames.npy.json")
			must(t, err)
			// A reader of version 1 knows only circles.
			if circle := made == line && i == len(trajectories)-1; regexp.MustCompile(`"tomogl_prepared": ?1`).Match(facts) != circle {
				t.Errorf("%s has the wrong version", made)
			}
		}
	}
}

func TestSavedVectorsDescribeFramesAsTheyAreStored(t *testing.T) {
	t.Chdir(t.TempDir())
	a := beamline.Grains(t, bench, 1, 60, 24, 32)
	for _, frames := range []*array.Array{&a.Projections, &a.Flats, &a.Darks} {
		*frames = frames.Flip(2).Permute([3]int{0, 2, 1})
	}
	const grid = " size=20 height=8 mask=none"
	volume := func(a input.Arrays, line string) []float32 {
		made, _, err := toMemory(t.Context(), a, options(t, line+grid))
		must(t, err)
		return made
	}
	want := volume(a, bench+"tilt=90 save-vectors=poses.npy")
	if d := distance(volume(a, "vectors=poses.npy"), want); d > 0.01 {
		t.Errorf("the vectors of frames on their side give a volume that is off by %.2g", d)
	}
}
