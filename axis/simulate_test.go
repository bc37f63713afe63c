package axis

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

// trial is a simulated scan whose axis is known.
type trial struct {
	*rand.Rand
	columns int
	center  float64
	slope   float64 // of the axis, in columns for each row
	rows    []float64
	angles  []float64
	object  phantom.Phantom
	fan     float64 // the distance from source to detector, with the axis in the detector's plane
	noise   float64 // as a fraction of the largest sample
	// wobble is the deviation of the axis from view to view, and swell the share by which the object grows.
	wobble, swell float64
	// spoil changes a sinogram whose largest sample is 1.
	spoil func(sinogram []float32)
}

func (t *trial) between(low, high float64) float64 { return low + (high-low)*t.Float64() }

func oneOf[T any](t *trial, choices ...T) T { return choices[t.IntN(len(choices))] }

// newTrial returns a noisy half turn of an object that stays in sight, with the axis up to 25% off the middle.
func newTrial(seed int) *trial {
	t := &trial{Rand: rand.New(rand.NewPCG(uint64(seed), 5)), rows: []float64{0}}
	t.columns = oneOf(t, 128, 129, 200, 256, 400, 512)
	t.center = recon.Middle(t.columns) + t.between(-0.25, 0.25)*float64(t.columns)
	t.angles = recon.EvenAngles(oneOf(t, 120, 180, 181, 360, 400), math.Pi)
	t.noise = t.between(0.005, 0.03)
	t.fillWith(t.between(0.7, 0.95) * t.room())
	return t
}

// room returns the radius that stays in sight.
func (t *trial) room() float64 { return min(t.center, float64(t.columns-1)-t.center) }

// fillWith makes an object of that radius: a head, scattered grains, or a porous rod.
func (t *trial) fillWith(radius float64) {
	grains := func(n int, value, size float64) {
		for range n {
			a, b := max(1.5, t.between(0.2, 1)*size*radius), max(1.5, t.between(0.2, 1)*size*radius)
			sin, cos := math.Sincos(t.between(0, 2*math.Pi))
			r := math.Sqrt(t.Float64()) * (0.9*radius - max(a, b))
			t.object = append(t.object, phantom.Ellipsoid{
				Value: value * t.between(0.3, 1), X: r * cos, Y: r * sin, A: a, B: b, C: math.Inf(1), Turn: t.between(0, math.Pi),
			})
		}
	}
	switch t.object = nil; t.IntN(3) {
	case 0:
		t.object = phantom.SheppLogan(2*radius, math.Inf(1))
	case 1:
		grains(3+t.IntN(10), 1, 0.4)
	default:
		t.object = phantom.Disc(t.between(-0.07, 0.07)*radius, t.between(-0.07, 0.07)*radius, 0.9*radius)
		grains(40, -1, 0.1)
	}
}

// ray returns the line integral at a distance from the axis.
func (t *trial) ray(angle, distance float64) float32 {
	var sample [1]float32
	t.object.Project(sample[:], angle, -distance, 0)
	return sample[0]
}

// shaken stores a view of a parallel beam in line.
func (t *trial) shaken(line []float32, view int, center float64) {
	object, growth := slices.Clone(t.object), 1+t.swell*float64(view)/float64(len(t.angles))
	for i := range object {
		object[i].A, object[i].B = object[i].A*growth, object[i].B*growth
	}
	if t.wobble > 0 {
		center += t.wobble * t.NormFloat64()
	}
	object.Project(line, t.angles[view], center, 0)
}

// tube makes the object a tube that stands on the axis, in little noise.
func (t *trial) tube() {
	radius := t.between(0.4, 0.9) * t.room()
	t.object, t.noise = append(phantom.Disc(0, 0, radius), phantom.Disc(0, 0, 0.8*radius)...), t.noise/10
	t.object[1].Value = -0.7
}

func (t *trial) scan() Scan {
	scan := Scan{Columns: t.columns, Angles: t.angles, Rows: t.rows, SourceDetector: t.fan}
	for _, row := range t.rows {
		center, sinogram := t.center+t.slope*row, make([]float32, len(t.angles)*t.columns)
		for view, angle := range t.angles {
			line := sinogram[view*t.columns:][:t.columns]
			if t.fan == 0 {
				t.shaken(line, view, center)
				continue
			}
			sin, cos := math.Sincos(angle)
			for k := range line {
				// The ray from the source to the column, by its normal and its distance from the axis.
				sourceX, sourceY, u := t.fan*sin, -t.fan*cos, float64(k)-center
				normal := math.Atan2(-(u*cos - sourceX), u*sin-sourceY)
				line[k] = t.ray(normal, sourceX*math.Cos(normal)+sourceY*math.Sin(normal))
			}
		}
		peak := max(slices.Max(sinogram), 1e-9)
		for i := range sinogram {
			sinogram[i] = sinogram[i]/peak + float32(t.noise*t.NormFloat64())
		}
		if t.spoil != nil {
			t.spoil(sinogram)
		}
		scan.Sinograms = append(scan.Sinograms, sinogram...)
	}
	return scan
}

// turn sets the angles to an even sweep of that many degrees, at about the present step.
func (t *trial) turn(degrees float64) {
	t.angles = recon.EvenAngles(int(float64(len(t.angles))*degrees/180)+t.IntN(2), degrees*degree)
}

// stripes gives each column an offset, a few a large one, and kills two.
func (t *trial) stripes(sinogram []float32) {
	offsets := make([]float32, t.columns)
	for k := range offsets {
		offsets[k] = float32(0.02 * t.NormFloat64())
	}
	for range 4 {
		first, offset := t.IntN(t.columns-3), float32(t.between(-0.3, 0.3))
		for k := range 1 + t.IntN(3) {
			offsets[first+k] += offset
		}
	}
	dead := [2]int{t.IntN(t.columns), t.IntN(t.columns)}
	for line := range slices.Chunk(sinogram, t.columns) {
		for k := range line {
			line[k] += offsets[k]
		}
		line[dead[0]], line[dead[1]] = 0, 5
	}
}

// unevenAir adds a curved background that drifts, and a level that flickers.
func (t *trial) unevenAir(sinogram []float32) {
	slope, curve, drift := t.between(-0.1, 0.1), t.between(-0.1, 0.1), t.between(-0.05, 0.05)
	for view := range t.angles {
		level := 0.2 + 0.03*t.NormFloat64()
		for k := range t.columns {
			x := 2*float64(k)/float64(t.columns) - 1
			sinogram[view*t.columns+k] += float32(level + x*(slope+drift*float64(view)/float64(len(t.angles))+curve*x))
		}
	}
}

// offset moves the axis near an edge, and widens the object to match.
func (t *trial) offset() {
	t.center = t.between(0.05, 0.2) * float64(t.columns)
	t.fillWith(t.between(0.7, 0.95) * (float64(t.columns) - t.center))
	t.center = oneOf(t, t.center, float64(t.columns-1)-t.center)
}

// widen makes the beam a fan, and returns its full angle in degrees.
func (t *trial) widen() float64 {
	t.columns, t.center, t.angles = 128, t.center*128/float64(t.columns), recon.EvenAngles(120, math.Pi)
	t.fan = t.between(1.2, 6) * float64(t.columns)
	t.fillWith(0.85 * t.room())
	return 2 * math.Atan((float64(t.columns)-t.room())/t.fan) / degree
}

func (t *trial) reverse() {
	for i := range t.angles {
		t.angles[i] = 1 - t.angles[i]
	}
}
