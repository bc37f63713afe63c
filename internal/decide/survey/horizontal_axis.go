package survey

// Sway is how much two profiles of the frames change from view to view, as mean squares.
// Turning moves attenuation only across the axis, so the profile along the axis stays as it is.
type Sway struct {
	// OfRows is for each row's mean, and OfColumns for each column's.
	OfRows, OfColumns float64
	// Least is what noise, and a cone's changing magnification, can cause.
	Least float64
}

// SwayOf measures a sample of attenuation.
func SwayOf(s Sample) Sway {
	const ofContrast = 0.01
	var rows, columns [][]float64 // by view
	for view := range s.rows[0] {
		var frame [][]float64
		var means []float64
		for _, lines := range s.rows {
			frame, means = append(frame, lines[view]), append(means, mean(lines[view]))
		}
		rows, columns = append(rows, means), append(columns, profile(frame))
	}
	low, high := s.Extremes()
	least, noise := ofContrast*(high-low), s.noise()
	return Sway{sway(rows), sway(columns), float64(least*least) + 4*noise*noise/float64(s.points())}
}

// sway returns the mean square by which profiles differ from their mean, apart from a flickering beam.
func sway(profiles [][]float64) float64 {
	usual := profile(profiles)
	var squares []float64
	for _, p := range profiles {
		flicker := mean(p) - mean(usual)
		for k, value := range p {
			d := value - flicker - usual[k]
			squares = append(squares, d*d)
		}
	}
	return mean(squares)
}

// RowsChange reports whether attenuation enters and leaves the rows.
func (s Sway) RowsChange() bool { return s.OfRows > s.Least }

// Lying reports whether it also keeps to its column, as it does about a horizontal axis.
func (s Sway) Lying() bool { return s.RowsChange() && s.OfRows > 10*s.OfColumns }
