package job

import (
	"context"
	"fmt"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/recon"
)

// Settle decides what [Job.Run] would still have to, for runs elsewhere that
// share the output. It returns the output's description, and the values of the
// settings that spare those runs every search.
func (j *Job) Settle(ctx context.Context, backend recon.Backend) (output.Spec, map[string]string, error) {
	if err := checkPreview(j.settings, j.Scan.Files); err != nil {
		return output.Spec{}, nil, err
	}
	spec, err := j.outputSpec(backend)
	if err != nil {
		return spec, nil, err
	}
	values := j.searched()
	if spec.Type == array.Float32 {
		return spec, values, nil
	}
	if given := j.settings.Range; given != nil {
		spec.Range = *given
		return spec, values, nil
	}
	finder, err := j.newRangeFinder(backend)
	if err == nil {
		err = j.Afford(finder.Pass)
	}
	if err == nil {
		spec.Range, err = j.findRange(ctx, finder)
	}
	values["range"] = fmt.Sprintf("%g:%g", spec.Range[0], spec.Range[1])
	return spec, values, err
}

// searched returns the values of the settings that were decided from the samples.
func (j *Job) searched() map[string]string {
	values := map[string]string{"center": fmt.Sprint(j.Center), "signal": j.Signal}
	if j.Air != "" {
		values["air"] = j.Air
	}
	if j.settings.AutoTilt || j.Tilt != 0 {
		values["tilt"] = fmt.Sprint(j.Tilt)
	}
	return values
}

// unfinished reports whether a shard has left the output for others to complete.
func unfinished(shard *output.ShardSummary) bool { return shard != nil && !shard.Finished }
