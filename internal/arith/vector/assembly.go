//go:build !purego && (amd64 || arm64)

package vector

// addFunc is a Kernel's Add with the fields of Strip as its parameters, so that
// the assembly need not know how Go lays them out.
type addFunc func(sums []int32, windows []uint32, origin *[Group]uint32, cos, sin *[Group]int32, x, y int,
	ahead, alsoAhead *int16, pitch int)

func assemblyKernel(lanes, fewest, unit int, gather Gather, add addFunc) Kernel {
	return Kernel{Lanes: lanes, Fewest: fewest, Unit: unit, Gather: gather, Add: func(s *Strip) {
		add(s.Sums[:s.Width*StripRows*lanes], s.Windows, &s.Rays.Origin, &s.Rays.Cos, &s.Rays.Sin, s.X, s.Y,
			s.Ahead[0], s.Ahead[1], s.Pitch)
	}}
}
