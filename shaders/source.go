package shaders

import (
	"embed"
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/formula"
	"github.com/tomogl/tomogl/internal/arith/general"
	"github.com/tomogl/tomogl/internal/arith/hierarchy"
	"github.com/tomogl/tomogl/internal/arith/linogram"
	"github.com/tomogl/tomogl/internal/arith/rays"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

//go:embed glsl
var glsl embed.FS

// The constants that the shaders share with the code that dispatches them.
const (
	threads    = 256          // in a work group
	leaf       = 4096         // the most points of an FFT that fit 32 KiB of shared memory
	shortLeaf  = 512          // the most points that the smaller group of shortVariant takes
	group      = vector.Group // views that the ALU caches, or the cone kernel sums, at a time
	coneDepth  = 8            // slices that a thread of the cone kernel sums
	mergeStrip = 8            // columns that a thread merges
	margin     = 96           // zero columns on either side of the samples: the widest tile's window
)

// source returns a whole compute shader. The variant matters only to the FFT, the
// quantiser and the kernels; for the other stages it is zero.
func source(name string, v variant) string {
	var text strings.Builder
	fmt.Fprintf(&text, "#version 430 core\n// %s.comp\n", name)
	for _, define := range [][2]any{
		{"THREADS", threads}, {"LEAF", leaf}, {"SHORT_LEAF", shortLeaf}, {"GROUP", group}, {"MARGIN", margin},
		{"BLOCK", contract.Block}, {"BLANK_RUN", contract.BlankRun}, {"DEPTH", coneDepth},
		{"RECIPROCAL_BITS", bitsLiteral(vector.ReciprocalBits)},
		{"MAX_SAMPLE", contract.MaxSample}, {"OUTLIER_RATIO", contract.OutlierRatio},
		{"NUDGES", contract.Nudges}, {"FIRST_NUDGE", contract.Nudge(0)},
		{"NUDGE", contract.Nudge(1) - contract.Nudge(0)},
		{"MIN_PEAK_BITS", bitsLiteral(math.Float32bits(contract.MinPeak))},
		{"TINY_BITS", bitsLiteral(vector.TinyBits)}, {"HUGE_BITS", bitsLiteral(vector.HugeBits)},
		{"SQRT_HALF_BITS", bitsLiteral(vector.SqrtHalfBits)}, {"LN2", floatLiteral(vector.Ln2)},
		{"LOG_POLYNOMIAL", arrayLiteral(vector.LogPolynomial[:])},
		{"ARCTANGENT", arrayLiteral(general.Arctangent[:])}, {"HALF_PI", floatLiteral(math.Pi / 2)}, {"LEAST_OVERLAP", floatLiteral(general.LeastOverlap)},
		{"TAPS", hierarchy.ColumnTaps}, {"ROW_TAPS", hierarchy.RowTaps}, {"PHASES", hierarchy.Phases}, {"SHARES", hierarchy.Shares}, {"BOX_SIDE", hierarchy.Side}, {"STRIP", mergeStrip},
		{"SIGNALS", workSignals}, {"WIDTH", linogram.Width}, {"SLOPE_BITS", linogram.SlopeBits},
		{"FRACTION_BITS", linogram.FractionBits}, {"POSITION_BITS", linogram.PositionBits},
		{"POSITION_UNIT", floatLiteral(1.0 / (1 << linogram.PositionBits))},
		{"BAND", rays.Band}, {"RAY_BITS", rays.PositionBits}, {"SLACK", floatLiteral(rays.Slack)},
		{"SPLITTER", floatLiteral(rays.Splitter)},
		{"PERIOD", formula.Period}, {"ROOT_BITS", bitsLiteral(formula.RootBits)}, {"ROUNDER", floatLiteral(formula.Rounder)},
		{"TILE", v.tile}, {"SLICES", v.slices}, {"LANES", v.lanes()}, {"SHARE", v.share},
		{"PACKED", map[bool]int{true: 1}[v.packed]},
		{"TEXEL", v.texel}, {"TEXEL_FORMAT", "rgba"[:max(v.texel, 1)] + "32f"},
	} {
		fmt.Fprintf(&text, "#define %v %v\n", define[0], define[1])
	}
	return text.String() + expand(name+".comp")
}

func bitsLiteral(bits uint32) string { return fmt.Sprintf("%#xu", bits) }

// floatLiteral spells a number by its bits, so that no driver's parser rounds it.
func floatLiteral(x float32) string {
	return "uintBitsToFloat(" + bitsLiteral(math.Float32bits(x)) + ")"
}

func arrayLiteral(numbers []float32) string {
	var literals []string
	for _, x := range numbers {
		literals = append(literals, floatLiteral(x))
	}
	return "float[](" + strings.Join(literals, ", ") + ")"
}

var include = regexp.MustCompile(`(?m)^#include ".*"`)

// expand returns a file with its includes in place, which core GLSL cannot do.
func expand(name string) string {
	text, err := glsl.ReadFile("glsl/" + name)
	if err != nil {
		panic(err) // the files are part of the program
	}
	return include.ReplaceAllStringFunc(string(text), func(line string) string {
		return expand(strings.Split(line, `"`)[1])
	})
}
