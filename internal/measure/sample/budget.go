package sample

import (
	"fmt"

	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/sys/limits"
)

// batchSamples is how many samples a search reads at once, unless one view has more. It is fixed, since a blank line
// is filled from the other views of its batch.
const batchSamples = 1 << 20

// FramesAtOnce returns how many frames of so many samples make a batch.
func FramesAtOnce(samples int) int { return max(1, batchSamples/samples) }

// batchMemory returns the bytes that it takes to read and normalise a batch of frames of so many samples.
func (s Reader) batchMemory(samples int) int64 {
	perSample, perPixel := 4+s.Input.Projections.Info().Type.Size(), 8
	if s.Moves != nil {
		perSample += 8
	}
	if s.Input.Flats != nil || s.Input.Darks != nil {
		perPixel += 8 * (len(s.Input.Flats) + 2) // each mean, its logarithm, and the sums
	}
	return int64(samples) * int64(perSample*FramesAtOnce(samples)+perPixel)
}

// ownBytes count as the program's own, and hold one batch.
const ownBytes = 12 * batchSamples

// Spare returns the bytes that a search may hold.
func Spare(resources limits.Resources) int64 { return resources.Memory + ownBytes }

// enoughFor returns a budget, in whole MiB, that holds some bytes.
func enoughFor(bytes int64) int64 {
	const mebibyte = 1 << 20
	return (bytes + mebibyte - 1) / mebibyte * mebibyte
}

// Afford refuses a search that needs more memory than there is: a coarser one would decide otherwise.
// Instead names the flags that spare it.
func Afford(resources limits.Resources, search string, bytes int64, instead string) error {
	if bytes <= Spare(resources) {
		return nil
	}
	return fmt.Errorf("the memory budget of %s is too small for %s: --memory %s would do for that, or give %s",
		units.FormatBytes(resources.Granted()), search, units.FormatBytes(resources.ToLeave(bytes)), instead)
}
