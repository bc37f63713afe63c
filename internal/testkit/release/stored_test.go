package release

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// finishedRuns and interruptedRuns make testdata/release/stored. Their paths count from the folder above it, as do
// those of the lines in commands.txt that read them.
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
	"init stored/init.yaml",
	"init stored/init.toml",
}

var interruptedRuns = []string{
	"recon stored/scan.h5 --roi 9,9,6,5 -o stored/killed.npy",
	"recon stored/scan.h5 --roi 9,9,6,5 -o stored/killed.zarr",
	"recon stored/scan.h5 --roi 9,9,6,5 --dtype uint16 --rings sorting --zingers auto -o stored/killed.h5",
	correctedRun,
	"recon stored/scan.h5 --roi 9,9,6,5 --geometry cone --source-axis 90mm --source-detector 200mm " +
		"--pixel-size 0.2mm -o stored/killed.mrc",
}

// correctedRun has arithmetic that was corrected after the release.
const correctedRun = "recon stored/scan.h5 --roi 9,9,6,5 --rings all -o stored/corrected.npy"

const storedRows = 40

const storedScan = "phantom -o stored/scan.h5 --columns 24 --rows 40 --views 20 --angles 0:360 --radius 9 --noise 0.01"

const smallConfig = `# Three small slices.
slices: "19:22"
roi: [6, 7, 12, 10]
center: 11.5
filter: shepp-logan
pixel-size: 0.65um
`

// remakeStored fills the folder with files that the released binary writes.
func remakeStored(stored string) error {
	if err := os.RemoveAll(stored); err != nil {
		return err
	}
	dir := filepath.Dir(stored)
	if err := succeed(dir, storedScan); err != nil {
		return err
	}
	if err := os.Chtimes(filepath.Join(stored, "scan.h5"), scanTime, scanTime); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(stored, "small.yaml"), []byte(smallConfig), 0o666); err != nil {
		return err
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
	return nil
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
