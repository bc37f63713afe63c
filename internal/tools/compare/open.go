package compare

import (
	"context"
	"errors"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/tools/saved"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// Stored is some volumes as their files hold them.
type Stored struct {
	Names   []string
	Volumes []stack.Stack
	// Files are all that they are read from.
	Files []string
	// Steps is the length of a fourth axis, along which the volumes follow each other, or 0.
	Steps int
}

// Open opens volumes in any formats. The caller must Close them.
func Open(ctx context.Context, names []string, settings setting.Values, observer notice.Observer) (Stored, error) {
	s := Stored{Names: names}
	for _, name := range names {
		volume, err := saved.Open(ctx, name, settings.Reading(), observer)
		if err != nil {
			return Stored{}, errors.Join(err, s.Close())
		}
		s.Steps = max(s.Steps, volume.Outer)
		s.Volumes, s.Files = append(s.Volumes, volume), append(s.Files, volume.Files...)
	}
	return s, nil
}

// Close closes the volumes.
func (s Stored) Close() (err error) {
	for _, volume := range s.Volumes {
		err = errors.Join(err, volume.Close())
	}
	return err
}

// Values makes our integer outputs stand for their values, unless another volume holds integers of unknown scale.
func (s Stored) Values(observer notice.Observer) []stack.Stack {
	volumes, changed := slices.Clone(s.Volumes), false
	for i, name := range s.Names {
		kind := s.Volumes[i].Info().Type
		own, ours := saved.Describe(name)
		switch {
		case kind == array.Float16 || kind == array.Float32 || kind == array.Float64:
		case !ours || own.Type != kind.String() || len(own.Range) != 2:
			last := len(s.Names) - 1
			if a, b := s.Volumes[0].Info().Type, s.Volumes[last].Info().Type; a != b {
				observer.Warn(notice.Unscaled.Warningf(
					"%s is %v and %s is %v: their stored values are compared, without any scale", s.Names[0], a, s.Names[last], b))
			}
			return s.Volumes
		case own.Scale != 1 || own.Offset != 0:
			volumes[i], changed = Scaled(s.Volumes[i], own.Scale, own.Range[0]), true
		}
	}
	if changed {
		observer.Note("integers are compared as the values that their stored scale gives")
	}
	return volumes
}
