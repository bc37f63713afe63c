// Package flats measures how the beam changes from view to view: its dose, and its shape. Each view's flat is the mean flat and a sum
// of eigenflats, which are the principal components of the measured flats' logarithms. All results have the same bits on every architecture.
package flats

import (
	"cmp"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/linear"
)

// components returns the weights with which some flats sum to each eigenflat, the strongest first, and to one that
// holds only noise. The flats are attenuation against a mean flat. Their coefficients have a mean square of 1.
func components(flats [][]float64) (weights [][]float64, noise []float64) {
	const most, aboveNoise, faintest = 12, 1.6, 3e-4
	n := len(flats)
	gram := make([][]float64, n)
	for i, a := range flats {
		for _, b := range flats {
			gram[i] = append(gram[i], linear.Dot(a, b)/float64(n*len(a)))
		}
	}
	vectors, order := diagonalise(gram), make([]int, n)
	for i := range order {
		order[i] = i
		for j := range n {
			vectors[i][j] /= math.Sqrt(float64(n))
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(gram[b][b], gram[a][a]) })
	// The last is empty if the mean is these flats' own. Those before it are taken for noise, unless they are too few to tell.
	quiet := order[max(0, n-2-n/5)]
	scatter := min(0.7, math.Sqrt(float64(n)/float64(len(flats[0])))) // of noise's eigenvalues, after Marchenko and Pastur
	floor := aboveNoise * gram[quiet][quiet] * (1 + scatter) * (1 + scatter) / (1 - scatter) / (1 - scatter)
	for _, i := range order[:min(most, n)] {
		if gram[i][i] > max(floor, faintest*faintest) {
			weights = append(weights, vectors[i])
		}
	}
	return weights, vectors[quiet]
}

// diagonalise leaves the eigenvalues of a symmetric matrix on its diagonal, and returns their vectors. It is Jacobi's method.
func diagonalise(m [][]float64) (vectors [][]float64) {
	const sweeps = 12
	for i := range m {
		vectors = append(vectors, make([]float64, len(m)))
		vectors[i][i] = 1
	}
	for range sweeps {
		for p := range m {
			for q := p + 1; q < len(m); q++ {
				if math.Abs(m[p][q]) <= 1e-15*math.Abs(m[p][p]+m[q][q]) {
					continue
				}
				cotangent := (m[q][q] - m[p][p]) / (2 * m[p][q])
				tangent := math.Copysign(1, cotangent) / (math.Abs(cotangent) + math.Sqrt(float64(cotangent*cotangent)+1))
				cos := 1 / math.Sqrt(float64(tangent*tangent)+1)
				sin := float64(tangent * cos)
				turn := func(a, b *float64) { *a, *b = float64(cos**a)-float64(sin**b), float64(sin**a)+float64(cos**b) }
				for k := range m {
					turn(&m[k][p], &m[k][q])
				}
				for k := range m {
					turn(&m[p][k], &m[q][k])
					turn(&vectors[p][k], &vectors[q][k])
				}
			}
		}
	}
	return vectors
}

// denoise smooths images of some width, at each scale and along each axis, as far as their detail there is noise.
// The last image holds only noise, as strong as that of the others. It is spoilt.
func denoise(images [][]float32, width int) {
	noise := images[len(images)-1]
	detail, own := make([]float32, len(noise)), make([]float32, len(noise))
	for _, image := range images[:len(images)-1] {
		copy(own, noise) // which follows the image through each step
		for _, spacing := range []int{1, 2, 4} {
			for _, along := range [][2]int{{1, width}, {width, len(noise) / width}} {
				share := detailOf(detail, own, along[0], along[1], spacing)
				share = min(1, share/detailOf(detail, image, along[0], along[1], spacing))
				for pass := 0; share > 0 && pass < 2; pass++ {
					for k, x := range detail {
						[][]float32{image, own}[pass][k] -= float32(float32(share) * x)
					}
					detailOf(detail, own, along[0], along[1], spacing)
				}
			}
		}
	}
}

// detailOf stores the fourth difference of an image along an axis with some stride and length, and returns its sum of squares.
func detailOf(dst, image []float32, stride, length, spacing int) (squares float64) {
	for k, x := range image {
		place := k / stride % length
		if dst[k] = 0; length <= 4*spacing {
			continue
		}
		pair := func(by int) float32 { return image[k-min(by, place)*stride] + image[k+min(by, length-1-place)*stride] }
		dst[k] = float32((float32(6*x) - float32(4*pair(spacing)) + pair(2*spacing)) / 16)
		squares += float64(dst[k] * dst[k])
	}
	return squares
}

// sumOf returns that of some images under some weights.
func sumOf(weights []float64, images [][]float64) []float64 {
	sum := make([]float64, len(images[0]))
	for j, image := range images {
		for i, x := range image {
			sum[i] += float64(weights[j] * x)
		}
	}
	return sum
}
