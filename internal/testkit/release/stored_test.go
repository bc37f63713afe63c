package release

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// finishedRuns and interruptedRuns make a release's folder in testdata/release/stored. They call it stored, as do
// the lines in commands.txt that read it.
var finishedRuns = []string{
	"recon stored/scan.h5 --config stored/small.yaml -o stored/volume.tif",
	"recon stored/scan.h5 --config stored/small.yaml -o stored/volume.h5",
	"recon stored/scan.h5 --config stored/small.yaml -o stored/volume.zarr",
	"recon stored/scan.h5 --config stored/small.yaml -o stored/volume.mrc",
	"recon stored/scan.h5 --config stored/small.yaml -o stored/volume.npy",
	"recon stored/scan.h5 --config stored/small.yaml -o stored/volume.raw",
	"recon stored/scan.h5 --config stored/small.yaml -o stored/slices/",
	"recon stored/scan.h5 --config stored/small.yaml -o stored/uint16.tif --dtype uint16",
	"recon stored/scan.h5 --config stored/small.yaml -o stored/uint16.h5 --dtype uint16",
	"recon stored/scan.h5 --config stored/small.yaml -o stored/uint8.mrc --dtype uint8",
	"recon stored/scan.h5 --config stored/small.yaml -o stored/shards/ --shard 1/3",
	"recon stored/scan.h5 --roi 9,9,6,5 -o stored/shards.zarr --shard 0/2",
	"recon stored/scan.h5 --roi 9,9,6,5 --dtype uint8 -o stored/integers.zarr --shard 1/2",
	"recon stored/scan.h5 --config stored/corrections.toml -o stored/corrections.tif --save-shifts stored/saved.csv",
	"prepare stored/scan.h5 --config stored/small.yaml --rings sorting -o stored/prepared.h5",
	"prepare stored/scan.h5 --config stored/small.yaml --hardening 0.1 -o stored/prepared.npy",
	"prepare stored/scan.h5 --config stored/small.yaml --zingers auto --bin 2 -o stored/prepared.tif",
	"prepare stored/scan.h5 --config stored/small.yaml -o stored/prepared.zarr",
	"prepare stored/scan.h5 --config stored/small.yaml --views ::2 -o stored/prepared/",
	"phantom -o stored/phantom.raw --columns 8 --rows 1 --views 4 --truth stored/truth.npy",
	"project stored/truth.npy --views 12 --geometry fan -o stored/projected.mrc",
	"init stored/init.yaml",
	"init stored/init.toml",
}

var interruptedRuns = []string{
	"recon stored/scan.h5 --roi 9,9,6,5 -o stored/killed.npy",
	"recon stored/scan.h5 --roi 9,9,6,5 -o stored/killed.zarr",
	"recon stored/scan.h5 --roi 9,9,6,5 --dtype uint16 --rings sorting --zingers auto -o stored/killed.h5",
	correctedRun,
	"recon stored/scan.h5 --roi 9,9,6,5 --method fourier -o stored/fourier.tif",
	iterativeRun,
	"recon stored/scan.h5 --roi 9,9,6,5 --geometry cone --source-axis 90mm --source-detector 200mm " +
		"--pixel-size 0.2mm -o stored/killed.mrc",
}

// correctedRun has arithmetic that was corrected after the release beforeCorrection.
const correctedRun = "recon stored/scan.h5 --roi 9,9,6,5 --rings all -o stored/corrected.npy"

// iterativeRun has arithmetic that was corrected after the release beforeWeights.
const iterativeRun = "recon stored/scan.h5 --roi 9,9,6,5 --method sirt --iterations 5 -o stored/sirt.npy"

const beforeWeights = "a8a00bf"

const beforeCorrection = "869a5d8"

const storedRows = 40

const storedScan = "phantom -o stored/scan.h5 --columns 24 --rows 40 --views 20 --angles 0:360 --radius 9 --noise 0.01"

const smallConfig = `# Three small slices.
slices: "19:22"
roi: [6, 7, 12, 10]
center: 11.5
filter: shepp-logan
pixel-size: 0.65um
`

const correctionsConfig = `slices = "19:22"
center = 11.5
method = "fourier"
shifts = "stored/shifts.csv"
hardening = [0.1, 0.01]
dose = [0, 0, 2, 8]
accept = ["opposite-views"]
`

// storedReleases returns the folders in testdata/release/stored that have each file or work folder that a line names.
func storedReleases(t *testing.T, line string) (releases []string) {
	t.Helper()
	entries, err := os.ReadDir(filepath.Join(data, "stored"))
	check(t, err)
	for _, entry := range entries {
		lacks := func(match []string) bool {
			path := filepath.Join(data, "stored", entry.Name(), match[1])
			_, finished := os.Stat(path)
			_, unfinished := os.Stat(path + ".partial")
			return finished != nil && unfinished != nil
		}
		if !slices.ContainsFunc(storedName.FindAllStringSubmatch(line, -1), lacks) {
			releases = append(releases, entry.Name())
		}
	}
	if len(releases) == 0 {
		t.Fatalf("no release has stored the files of %s", line)
	}
	return releases
}

var storedName = regexp.MustCompile(`stored/([\w.]+)`)

// copyStored gives dir what a release has stored, as the folder stored.
func copyStored(t *testing.T, dir, release string) {
	t.Helper()
	check(t, os.CopyFS(filepath.Join(dir, "stored"), os.DirFS(filepath.Join(data, "stored", release))))
	check(t, os.Chtimes(filepath.Join(dir, "stored", "scan.h5"), scanTime, scanTime))
}

// store has the released binary write its files in dir, and copies them to its folder. One that exists is never remade.
func store(dir, folder string) error {
	if _, err := os.Stat(folder); err == nil {
		return nil
	}
	stored := filepath.Join(dir, "stored")
	if err := succeed(dir, storedScan); err != nil {
		return err
	}
	if err := os.Chtimes(filepath.Join(stored, "scan.h5"), scanTime, scanTime); err != nil {
		return err
	}
	for name, text := range map[string]string{
		"small.yaml": smallConfig, "corrections.toml": correctionsConfig, "shifts.csv": strings.Repeat("0.25,0\n-0.25,0.5\n", 10),
	} {
		if err := os.WriteFile(filepath.Join(stored, name), []byte(text), 0o666); err != nil {
			return err
		}
	}
	for _, line := range finishedRuns {
		if err := succeed(dir, line); err != nil {
			return err
		}
	}
	for _, line := range interruptedRuns {
		if err := interrupt(dir, line); err != nil {
			return err
		}
	}
	return os.CopyFS(folder, os.DirFS(stored))
}

func succeed(dir, line string) error {
	if out, err := command(dir, nil, strings.Fields(line)...).CombinedOutput(); err != nil {
		return fmt.Errorf("tomogl %s: %w\n%s", line, err, out)
	}
	return nil
}

// interrupt kills a run when it has recorded some of its slices. That is a race, so it tries until it wins.
func interrupt(dir, line string) error {
	args := strings.Fields(line)
	output := filepath.Join(dir, args[len(args)-1])
	args = append(args, "--backend=cpu", "--kernel=generic", "--threads=1")
	for attempt := range 500 {
		for _, leftover := range []string{output, output + ".json", output + ".partial"} {
			if err := os.RemoveAll(leftover); err != nil {
				return err
			}
		}
		// Just above the least memory that will do, the run has many slabs.
		memory := fmt.Sprintf("TOMOGL_MEMORY=%dKiB", 32*(attempt%100+1))
		cmd := command(dir, []string{memory}, args...)
		if err := cmd.Start(); err != nil {
			return err
		}
		ended := make(chan error, 1)
		go func() { ended <- cmd.Wait() }()
		for len(ended) == 0 {
			if recordedSlices(output) > 0 {
				_ = cmd.Process.Kill() // it may have ended by itself
			}
		}
		done := recordedSlices(output)
		if done > 0 && done < storedRows {
			return nil
		}
	}
	return fmt.Errorf("tomogl %s: could not be interrupted halfway", line)
}

func recordedSlices(output string) int {
	record, _ := os.ReadFile(filepath.Join(output+".partial", "record")) // absent until the run has begun
	return bytes.Count(record, []byte(`"crc32c"`))
}
