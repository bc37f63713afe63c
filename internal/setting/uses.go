package setting

import (
	"cmp"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/sys/limits"
)

// Resources returns the threads and the memory that the settings allow.
func (v Values) Resources() limits.Resources { return limits.Grant(Threads.In(v), Memory.In(v)) }

// Threads returns those of [Values.Resources], without the files that must be read to tell the memory.
func (v Values) Threads() int { return cmp.Or(Threads.In(v), limits.Threads()) }

// SampleType returns the output's: the one that is given, or else its format's usual one.
func (v Values) SampleType() array.Type {
	if Type.Given(v) {
		return Type.In(v)
	}
	return output.UsualType(Output.In(v))
}

// Arranges reports whether a setting only says how finished slices are stored.
func (r *Row) Arranges() bool { return r == Planes.Row || r == Flip.Row }

// SideFiles returns the settings that name a small file, which a run writes beside its output.
func SideFiles() []Key[string] { return []Key[string]{Preview, Report, SaveShifts, SaveVectors} }

// Policy returns what the settings make of warnings.
func (v Values) Policy() notice.Policy {
	return notice.Policy{Strict: Strict.In(v), Accept: Accept.In(v)}
}

// Reading returns the settings that say how to read an input.
func (v Values) Reading() input.Options {
	return input.Options{
		Axes: Axes.In(v), Shape: Shape.In(v), Type: InputType.In(v),
		Flats: Flats.In(v), Darks: Darks.In(v), Keys: Keys.In(v),
		Angles: Angles.In(v), AngleUnit: AngleUnit.In(v), Endpoint: Endpoint.In(v),
		Series: !Series.AtPreset(v) || input.HasTime(Axes.In(v)), Times: Times.In(v), Join: Join.In(v),
		Threads: v.Threads(), Levelled: Air.Given(v) || !Dose.AtPreset(v), Shifted: Shifts.In(v) != None, Helix: Pitch.In(v) != 0, Posed: Vectors.In(v) != "", Lent: v.lent,
	}
}
