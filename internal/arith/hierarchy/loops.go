package hierarchy

//go:generate go run -C ../asmgen -tags purego . ../hierarchy

import "github.com/tomogl/tomogl/internal/arith/isa"

// Lanes divides the pitch of the columns that the loops store.
const Lanes = 8

// Set is one implementation of every loop. A field is documented by the plain Go function that defines its
// result. The assembly twins give the same bits, and so does the shader merge.comp. Views are in (column, row) order.
type Set struct {
	Down func(dst, src []float32, taps *[RowTaps]float32, rows, pitch, srcPitch, ahead int)
	// Across takes Shares shares, and AcrossOne one.
	Across, AcrossOne func(merged, src, shares []float32, taps *[ColumnTaps]float32, pitch, viewPitch int)
}

// Loops has the set for each processor.
var Loops = isa.NewTable(&Set{downGo, acrossGo, acrossGo})

// shifted returns the sum of some samples that are step apart, times their taps.
func shifted(src []float32, taps []float32, step int) float32 {
	sum := float32(src[0] * taps[0])
	for i := 1; i < len(taps); i++ {
		sum += float32(src[i*step] * taps[i])
	}
	return sum
}

// downGo shifts that many rows of columns along themselves. Its twins prefetch the samples that are ahead by so much.
func downGo(dst, src []float32, taps *[RowTaps]float32, rows, pitch, srcPitch, _ int) {
	for column := range len(dst) / pitch {
		for row := range rows {
			dst[column*pitch+row] = shifted(src[column*srcPitch+row:], taps[:], 1)
		}
	}
}

// acrossGo shifts columns sideways, which leaves ColumnTaps - 1 fewer, and adds them to a merged view for each share.
func acrossGo(merged, src, shares []float32, taps *[ColumnTaps]float32, pitch, viewPitch int) {
	for i := range len(src) - (ColumnTaps-1)*pitch {
		sample := shifted(src[i:], taps[:], pitch)
		for j, share := range shares {
			merged[j*viewPitch+i] += float32(sample * share)
		}
	}
}
