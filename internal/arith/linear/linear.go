// Package linear fits a few terms by least squares, with the same bits on every architecture.
package linear

import (
	"math"
	"slices"
)

// Dot returns the sum of the products of a and b.
func Dot(a, b []float64) (sum float64) {
	for i, x := range a {
		sum += float64(x * b[i])
	}
	return sum
}

// RootMeanSquare returns that of some values.
func RootMeanSquare(values []float64) float64 {
	return math.Sqrt(Dot(values, values) / float64(len(values)))
}

// Fit returns the multiples of some terms whose sum is nearest to the values, and what that sum leaves of them.
// A term that the earlier ones nearly make up gets the multiple 0.
func Fit(values []float64, terms ...[]float64) (multiples, rest []float64) {
	const distinct = 1e-14 // of a term's square
	// Modified Gram-Schmidt: shares[j][i] is how much of term j lies along the new part of term i.
	var parts, shares [][]float64
	var squares []float64
	reduce := func(of []float64) (along, rest []float64) {
		rest = append(rest, of...)
		for i, part := range parts {
			share := Dot(rest, part) / squares[i]
			for k, x := range part {
				rest[k] -= float64(share * x)
			}
			along = append(along, share)
		}
		return along, rest
	}
	for _, term := range terms {
		along, part := reduce(term)
		square := Dot(part, part)
		if !(square > distinct*Dot(term, term)) {
			square = math.Inf(1)
		}
		parts, shares, squares = append(parts, part), append(shares, along), append(squares, square)
	}
	multiples, rest = reduce(values)
	for j := len(terms) - 1; j > 0; j-- {
		for i, share := range shares[j] {
			multiples[i] -= float64(multiples[j] * share)
		}
	}
	return multiples, rest
}

// Quantile returns the value that a share of some are below. It sorts them.
func Quantile(values []float32, share float64) float64 {
	slices.Sort(values)
	return float64(values[int(share*float64(len(values)-1))])
}
