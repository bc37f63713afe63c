package job

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/recon"
)

// identity names everything that changes the samples, so that --resume can refuse a change.
func (j *Job) identity(backend recon.Backend) (map[string]string, error) {
	files := sha256.New()
	for _, path := range j.Scan.Files {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		// Without its folder, a scan may be named from elsewhere.
		fmt.Fprintf(files, "%q %d %d\n", filepath.Base(path), info.Size(), info.ModTime().UnixNano())
	}
	info := j.Scan.Projections.Info()
	arrays := []string{fmt.Sprintf("%v %v %v %08x", filepath.Base(info.Name), info.Type, info.Shape, j.checksum)}
	for i, flats := range j.flats {
		arrays = append(arrays, fmt.Sprint(filepath.Base(flats.Info().Name), flats.Info().Shape, j.Scan.Flats[i].View))
	}
	if j.darks != nil {
		arrays = append(arrays, fmt.Sprint(filepath.Base(j.darks.Info().Name), j.darks.Info().Shape))
	}
	arithmetic := "exact"
	if backend.Describe().Backend == "reference" {
		arithmetic = "reference"
	}
	digest := func(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
	identity := map[string]string{
		"input files": fmt.Sprintf("%x", files.Sum(nil)), "input samples": digest([]byte(strings.Join(arrays, "\n"))),
		"angles": digest(mem.Cast[byte](j.Scan.Angles)), "axes": j.settings.Axes, "arithmetic": arithmetic,
		"signal": j.Signal, "air": orNone(j.Air), "views": j.Views, "columns": j.Columns, "bin": fmt.Sprint(j.Bin),
		"center": fmt.Sprint(j.Center), "filter": j.Filter, "cutoff": fmt.Sprint(j.Cutoff), "pad": j.Pad, "mask": j.Mask,
		"offset-axis": fmt.Sprint(j.OffsetAxis), "size": fmt.Sprint(j.Size), "roi": fmt.Sprint(j.Region),
	}
	j.Beam.identity(identity, j.PixelSize)
	j.Corrections.identity(identity, j.PixelSize)
	return identity, nil
}
