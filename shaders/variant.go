package shaders

import (
	"fmt"
	"math/bits"
)

// variant is a kernel with values for its parameters. No choice of them changes the bits.
type variant struct {
	kernel string
	tile   int  // the side of a work group's tile: 16, 32 or 64
	slices int  // that a work group sums: 1, 2, 4 or 8
	texel  int  // slices in a texel: 1, 2 or 4
	share  int  // of every 16 work groups, those that use the texture unit
	packed bool // the ALU multiplies whole words, which saves unpacking a sample
}

// variants are the candidates for tuning. Each kernel's first is its default,
// and without timings the order is the preference. Where the ALU is used, tile
// times slices is at most 256, to fit 32 KiB of shared memory.
var variants = []variant{
	{kernel: "alu", tile: 32, slices: 8, texel: 1},
	{kernel: "alu", tile: 32, slices: 4, texel: 1},
	{kernel: "alu", tile: 64, slices: 4, texel: 1},
	{kernel: "alu", tile: 16, slices: 8, texel: 1},
	// Intel's threads have room for few sums.
	{kernel: "alu", tile: 32, slices: 2, texel: 1},
	{kernel: "alu", tile: 16, slices: 4, texel: 1},
	// NVIDIA multiplies 32 bits at full speed.
	{kernel: "alu", tile: 32, slices: 8, texel: 1, packed: true},
	{kernel: "alu", tile: 64, slices: 4, texel: 1, packed: true},
	{kernel: "hybrid", tile: 32, slices: 4, texel: 2, share: 5},
	{kernel: "hybrid", tile: 32, slices: 4, texel: 2, share: 7},
	{kernel: "hybrid", tile: 32, slices: 8, texel: 2, share: 3},
	{kernel: "hybrid", tile: 32, slices: 8, texel: 2, share: 5},
	{kernel: "hybrid", tile: 32, slices: 8, texel: 2, share: 3, packed: true},
	{kernel: "texture", tile: 16, slices: 2, texel: 2, share: 16},
	{kernel: "texture", tile: 32, slices: 2, texel: 2, share: 16},
	{kernel: "texture", tile: 16, slices: 4, texel: 4, share: 16},
	{kernel: "texture", tile: 16, slices: 1, texel: 1, share: 16},
}

// Fan and cone beams have one kernel, whichever is chosen for parallel ones, and so have any other
// poses, the hierarchical and the Fourier method, and each projector.
var (
	coneVariant             = variant{kernel: "cone", tile: 16, slices: coneDepth}
	generalVariant          = variant{kernel: "general", tile: 16, slices: coneDepth}
	hierarchyVariant        = variant{kernel: "hierarchical", tile: 16, slices: coneDepth}
	fourierVariant          = variant{kernel: "fourier", tile: 16, slices: 1}
	projectorVariant        = variant{kernel: "projector", slices: 4}
	generalProjectorVariant = variant{kernel: "general-projector", slices: 1}
	soleVariants            = []variant{coneVariant, generalVariant, hierarchyVariant, fourierVariant, projectorVariant, generalProjectorVariant}
)

// shortVariant is the FFT of short signals. Its tile is the number of threads in a group.
var shortVariant = variant{tile: 32}

// Kernels returns the names of the GPU's kernels for parallel beams.
func Kernels() []string { return []string{"texture", "alu", "hybrid"} }

func (v variant) String() string { return v.kernel + " " + v.parameters() }

func (v variant) parameters() string {
	if v.tile == 0 {
		return fmt.Sprintf("slices=%d", v.slices)
	}
	text := fmt.Sprintf("tile=%d slices=%d", v.tile, v.slices)
	if v.share > 0 {
		text += fmt.Sprintf(" texel=%d", v.texel)
	}
	if v.kernel == "hybrid" {
		text += fmt.Sprintf(" share=%d/16", v.share)
	}
	if v.packed {
		text += " packed"
	}
	return text
}

// lanes returns the number of slices whose samples are stored side by side.
func (v variant) lanes() int { return min(v.slices, 4) }

// layout returns what matters to the quantiser, so that variants share its program.
func (v variant) layout() variant {
	return variant{slices: v.lanes(), texel: v.texel, share: min(v.share, 1)}
}

// narrowed returns the variant that wastes least on that many slices.
func (v variant) narrowed(slices int) variant {
	v.slices = min(v.slices, 1<<bits.Len(uint(slices-1)))
	v.texel = min(v.texel, v.slices)
	return v
}
