package axis

import (
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/exact"
)

// steepest is the largest tilt that is looked for, in columns for each row: 10 degrees.
const steepest = 0.176

// course is the axis as a straight line on the detector.
type course struct{ row, column, slope float64 }

func (c course) at(row float64) float64 { return float64(c.column) + float64(c.slope*(row-c.row)) }

// support sums the evidence of all rows along a course.
func (c course) support(findings []finding) (sum float64) {
	for _, f := range findings {
		if point := math.Round(2 * c.at(f.row)); point >= 0 && point < float64(len(f.evidence)) {
			sum += float64(f.evidence[int(point)])
		}
	}
	return sum
}

// scores returns the support of the courses parallel to c, for each half column at its row.
func (c course) scores(findings []finding) []float32 {
	scores := make([]float32, len(findings[0].evidence))
	for _, f := range findings {
		limit := float64(len(scores))
		shift := int(max(-limit, min(limit, math.Round(2*c.slope*(f.row-c.row)))))
		for i := max(0, -shift); i < min(len(scores), len(scores)-shift); i++ {
			scores[i] += f.evidence[i+shift]
		}
	}
	return scores
}

// bestCourse tries the upright axis with most support, and those through the best peaks of two rows.
func bestCourse(findings []finding) course {
	scores := course{}.scores(findings)
	best := course{column: float64(slices.Index(scores, slices.Max(scores))) / 2}
	// Any two peaks lie on some line, so a leaning one must do clearly better.
	most, candidates := float64(1.1*best.support(findings))+10, make([]int, 0, len(findings))
	for i, f := range findings {
		if len(f.peaks) > 0 {
			candidates = append(candidates, i)
		}
	}
	candidates = spread(candidates, 64)
	for n, i := range candidates {
		for _, j := range candidates[:n] {
			a, b := findings[i], findings[j]
			c := course{a.row, a.peaks[0].Column, (b.peaks[0].Column - a.peaks[0].Column) / (b.row - a.row)}
			if math.Abs(c.slope) <= steepest && c.support(findings) > most {
				best, most = c, c.support(findings)
			}
		}
	}
	return best
}

// fit is the straight line through the centres of some rows, by weighted least squares.
type fit struct {
	course
	// error and slopeError are standard errors. They grow if the rows scatter more than they claim.
	error, slopeError float64
	count             int
	height            float64 // from the first row to the last
}

// leastError is what the pixel grid leaves of a row's error, however clean it is.
const leastError = 0.03

func fitRows(rows []Row) (f fit) {
	used := slices.DeleteFunc(slices.Clone(rows), func(r Row) bool { return !r.Used })
	sum := func(of func(r Row) float64) (total float64) {
		for _, r := range used {
			total += of(r) / (r.Error * r.Error)
		}
		return total
	}
	weight := sum(func(Row) float64 { return 1 })
	f.row, f.column = sum(func(r Row) float64 { return r.Row })/weight, sum(func(r Row) float64 { return r.Center })/weight
	first, last := math.Inf(1), math.Inf(-1)
	for _, r := range used {
		first, last = min(first, r.Row), max(last, r.Row)
	}
	f.count, f.height = len(used), last-first
	lever := sum(func(r Row) float64 { return (r.Row - f.row) * (r.Row - f.row) })
	free := f.count - 1
	if f.count >= 3 && f.height > 0 {
		f.slope, free = sum(func(r Row) float64 { return (r.Row - f.row) * (r.Center - f.column) })/lever, free-1
	}
	scatter := max(1, sum(func(r Row) float64 { return (r.Center - f.at(r.Row)) * (r.Center - f.at(r.Row)) })/float64(max(1, free)))
	if f.error = math.Sqrt(scatter / weight); free < f.count-1 {
		f.slopeError = math.Sqrt(scatter / lever)
	}
	return f
}

// gather returns each row's peak next to a course, and the line through them. Rows
// whose peak there is weak are left out, and then one by one those far off the line.
func gather(findings []finding, c course) ([]Row, fit) {
	rows, weakest := make([]Row, len(findings)), c.support(findings)/float64(8*len(findings))
	for i, f := range findings {
		rows[i].Row = f.row
		if peak, ok := f.nearest(c.at(f.row), 2); ok && peak.Evidence >= weakest {
			rows[i] = Row{f.row, peak.Column, math.Sqrt(float64(peak.Error*peak.Error) + leastError*leastError), true}
		}
	}
	for {
		line, worst, most := fitRows(rows), -1, 0.0
		for i := 0; i < len(rows) && line.count > 4 && len(rows) <= 256; i++ {
			if !rows[i].Used {
				continue
			}
			rows[i].Used = false
			others := fitRows(rows)
			rows[i].Used = true
			usual := float64(others.error * math.Sqrt(float64(others.count)))
			if off := math.Abs(rows[i].Center-others.at(rows[i].Row)) / max(rows[i].Error, usual, 0.1); off > max(5, most) {
				worst, most = i, off
			}
		}
		if worst < 0 {
			return rows, line
		}
		rows[worst] = Row{Row: rows[worst].Row}
	}
}

// chance returns about the most evidence that noise alone reaches somewhere.
func (s Scan) chance() float64 {
	return float64(exact.Log(float64(max(s.Columns, 64))) * math.Sqrt(float64(len(s.Rows))))
}

// conclude joins the rows' findings. The views lack gap of a half turn.
func (s Scan) conclude(findings []finding, gap float64) Result {
	best := bestCourse(findings)
	rows, line := gather(findings, best)
	evidence := best.support(findings)
	chance := s.chance()
	if line.count == 0 || evidence < chance {
		result := s.nothing("no column makes opposite views match")
		result.Scores = course{}.scores(findings)
		return result
	}
	result := Result{Center: line.column, Row: line.row, Error: line.error, Rows: rows}
	result.Tilt, result.DriftError = exact.Atan(line.slope), line.slopeError
	result.Tilted = math.Abs(line.slope) > 4*line.slopeError && math.Abs(line.slope*line.height) >= 0.5
	result.Scores = course{row: line.row, slope: best.slope}.scores(findings)
	result.judge(evidence, chance, gap)
	return result
}

// judge sets the confidence from the weakest of the result's claims. Each is
// measured by a ratio that is 1 where doubt begins.
func (r *Result) judge(evidence, chance, gap float64) {
	column, height := rival(r.Scores, r.Center)
	uncertain := uncertainBy(r.Error)
	if gap > 3*degree {
		uncertain = lacking(gap) + ", so " + uncertain
	}
	worst, side := 0.0, "left"
	if column > r.Center {
		side = "right"
	}
	for _, claim := range []struct {
		ratio float64
		doubt string
	}{
		{3 * chance / evidence, "opposite views match only faintly"},
		{max(height/(0.45*evidence), 2*chance/max(evidence-height, 1e-9)), fmt.Sprintf("an axis %.0f columns to the %s fits almost as well", math.Abs(column-r.Center), side)},
		{r.Error / mostError, uncertain},
	} {
		if claim.ratio > max(1, worst) {
			r.Doubt = claim.doubt
		}
		worst = max(worst, claim.ratio)
	}
	r.Confidence = confidence(worst)
}

// mostError is the standard error, in columns, beyond which a center is doubtful.
const mostError = 0.5

func uncertainBy(columns float64) string {
	return fmt.Sprintf("it is uncertain by %.2g columns", columns)
}

// confidence returns that of a claim whose ratio is 1 where doubt begins.
func confidence(ratio float64) float64 {
	square := float64(ratio * ratio)
	sure := math.Floor(100/(1+float64(square*square))) / 100
	if ratio > 1 {
		return min(sure, 0.49)
	}
	return sure
}

// rival returns the column and the score of the best peak that a valley parts
// from the one at the center.
func rival(scores []float32, center float64) (column, height float64) {
	start := max(0, min(len(scores)-1, int(math.Round(2*center))))
	for _, direction := range []int{-1, 1} {
		lowest := scores[start]
		for i := start; i >= 0 && i < len(scores); i += direction {
			lowest = min(lowest, scores[i])
			if score := float64(scores[i]); score > height && lowest < 0.7*scores[i] && math.Abs(float64(i-start)) > 3 {
				column, height = float64(i)/2, score
			}
		}
	}
	return column, height
}
