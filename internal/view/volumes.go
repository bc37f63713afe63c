package view

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/tools/compare"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// volumes are the one or two on show, or none.
type volumes struct {
	settings setting.Values
	facts    atomic.Pointer[volumeFacts] // nil while there is none

	mutex  sync.RWMutex
	stored compare.Stored
	values []stack.Stack
	opened int
}

type volumeFacts struct {
	// Serial tells a volume from the one that it has replaced.
	Serial int      `json:"serial"`
	Names  []string `json:"names"`
	Shape  [3]int   `json:"shape"`
	// Voxel has its sides along the three axes, in cm. They are 0 if they are not known.
	Voxel    [3]float64 `json:"voxel"`
	Unit     string     `json:"unit"`
	Warnings []string   `json:"warnings"`
}

func (v *volumes) open(ctx context.Context, names []string, observer notice.Observer) (err error) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	log, reading := notice.NewLog(v.settings.Policy(), observer), v.settings
	if _, ours := output.Describe(names[0]); ours && len(names) == 1 { // the flags describe the scan
		reading = reading.Only(func(row *setting.Row) bool { return !row.Among(setting.InputGroup) })
	}
	if v.stored, err = compare.Open(ctx, names, reading, log); err != nil {
		return err
	}
	shape, last := v.stored.Volumes[0].Info().Shape, len(names)-1
	if other := v.stored.Volumes[last].Info().Shape; other != shape {
		return fmt.Errorf("%s is %s and %s is %s, so they have no difference: view each alone",
			names[0], units.FormatShape(shape[:]), names[last], units.FormatShape(other[:]))
	}
	v.values = v.stored.Values(log)
	v.opened++
	own, _ := output.Describe(names[0])
	facts := &volumeFacts{Serial: v.opened, Names: names, Shape: shape, Unit: own.Unit, Warnings: log.Messages().Warnings}
	copy(facts.Voxel[max(0, 3-len(own.VoxelSize)):], own.VoxelSize)
	v.facts.Store(facts)
	return nil
}

func (v *volumes) close() error {
	v.facts.Store(nil)
	v.mutex.Lock()
	defer v.mutex.Unlock()
	stored := v.stored
	v.stored, v.values = compare.Stored{}, nil
	return stored.Close()
}

// plane answers with one plane of each volume. A large one has only every few of its samples.
func (v *volumes) plane(ctx context.Context, q request) (a answer, err error) {
	// The page asks for three at once, and each is held as it is stored and as float32.
	const shares, perSample, mostSamples = 12, 12, 1 << 24
	v.mutex.RLock()
	defer v.mutex.RUnlock()
	if v.values == nil || q.Axis < 0 || q.Axis > 2 || q.Index < 0 || q.Index >= v.values[0].Info().Shape[q.Axis] {
		return a, errors.New("there is no such plane")
	}
	resources, shape, step := v.settings.Resources(), v.values[0].Info().Shape, 0
	var indices [3][]int
	for samples := int64(mostSamples + 1); samples > min(mostSamples, max(1, resources.Memory/shares/perSample)); {
		step, samples = step+1, 1
		for axis, n := range shape {
			if indices[axis] = []int{q.Index}; axis != q.Axis {
				indices[axis] = setting.Span{Stop: n, Step: step}.Indices()
			}
			samples *= int64(len(indices[axis]))
		}
	}
	width := len(indices[map[bool]int{false: 2, true: 1}[q.Axis == 2]])
	for _, volume := range v.values {
		source, err := subset.Probe(ctx, volume)
		if err != nil {
			return a, err
		}
		samples, err := source.Float32s(ctx, indices, resources.Threads, resources.Memory/shares)
		if err != nil {
			return a, err
		}
		a.Pictures = append(a.Pictures, picture{width, len(samples) / width, [2]float64{}, [2]float64{float64(step), float64(step)}, samples})
	}
	return a, nil
}

// difference answers with how two volumes differ as a whole.
func (v *volumes) difference(ctx context.Context, _ request) (answer, error) {
	v.mutex.RLock()
	defer v.mutex.RUnlock()
	if len(v.values) != 2 {
		return answer{}, errors.New("there is no second volume")
	}
	resources := v.settings.Resources()
	resources.Memory /= 2
	d, err := compare.Volumes(ctx, v.values[0], v.values[1], resources, nil)
	return answer{Facts: map[string]any{"text": d.String(), "at": d.At}}, err
}
