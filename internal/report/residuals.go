package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// residualChart shows the residual after each iteration, on a logarithmic scale. It is nil if there are none.
func residualChart(residuals []float64) *chart {
	if len(residuals) == 0 {
		return nil
	}
	height := func(residual float64) float64 { return math.Log10(max(residual, 1e-6)) }
	low, high := math.Floor(height(slices.Min(residuals))), max(0, math.Ceil(height(slices.Max(residuals))))
	c := &chart{
		ID: "residuals", Title: "Residual of each iteration",
		X: across("iteration", 0, float64(len(residuals))), Y: upward("residual", min(low, -1), high),
		Caption: fmt.Sprintf("How far the slices' projections are from the attenuation, as a share of its length. "+
			"It ends at %g. Noise and TV's flattening keep it above zero.", residuals[len(residuals)-1]),
	}
	c.Y.Ticks = nil
	for decade := c.Y.low; decade <= c.Y.high; decade++ {
		c.Y.addTick(decade, strconv.FormatFloat(math.Pow(10, decade), 'g', 3, 64))
	}
	points := [][2]float64{{0, 0}}
	for i, residual := range residuals {
		points = append(points, [2]float64{float64(i + 1), height(residual)})
	}
	c.Line = c.path(points...)
	return c
}
