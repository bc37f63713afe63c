package decide

import (
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/recon"
)

// methodsOf has the methods that use a setting, unless all do.
var methodsOf = func() map[*setting.Row][]recon.Method {
	direct, iterative := []recon.Method{recon.Backprojection, recon.Fourier, recon.Hierarchical}, []recon.Method{recon.SIRT, recon.CGLS, recon.TV}
	return map[*setting.Row][]recon.Method{
		setting.Filter.Row: direct, setting.Cutoff.Row: direct, setting.Pad.Row: direct,
		setting.Iterations.Row: iterative, setting.Support.Row: iterative, setting.Extent.Row: iterative,
		setting.Weights.Row: iterative, setting.AirLevel.Row: iterative, setting.Blur.Row: {recon.TV}, setting.Subsets.Row: {recon.SIRT},
		setting.Bounds.Row: {recon.SIRT, recon.TV}, setting.Strength.Row: {recon.TV}, setting.StrengthScale.Row: {recon.TV},
	}
}()

// checkMethod refuses the settings that the method does not use, unless they ask for nothing, and drops them.
func checkMethod(q inquiry) (err error) {
	method := setting.Method.In(q.given)
	for _, row := range setting.Table() {
		users, limited := methodsOf[row]
		if !limited || slices.Contains(users, method) {
			continue
		}
		if unlimited := row == setting.Bounds.Row && setting.Bounds.In(q.given) == setting.Unlimited; !unlimited && !row.AtPreset(q.given) {
			names := strings.ReplaceAll(strings.Trim(fmt.Sprint(users), "[]"), " ", " or ")
			err = errors.Join(err, fmt.Errorf("--%s is not used by --method %s: leave it out, or use --method %s", row.Name, method, names))
		}
		q.drop(row)
	}
	if method.Iterative() && setting.Backend.In(q.given) == "reference" {
		err = errors.Join(err, fmt.Errorf("--backend reference has no projector, which --method %s needs: use cpu or gpu", method))
	}
	return err
}

// iterationOf returns what has been decided so far of an iterative method, for slices of that size.
func iterationOf(decided setting.Values, size int, support *image.Alpha) recon.Iteration {
	i := recon.Iteration{
		Count: setting.Iterations.In(decided), Weight: setting.Strength.In(decided).Value * setting.StrengthScale.In(decided),
		Bounds: setting.Bounds.In(decided), Support: support, Thickness: setting.Thickness.In(decided),
		Air: setting.AirLevel.In(decided).Value, FullWeight: setting.Weights.In(decided).Value,
	}
	if setting.Method.In(decided) == recon.TV {
		i.Blur = setting.Blur.In(decided)
	}
	if extent := setting.Extent.In(decided); extent > 0 {
		i.Extent = max(extent, size)
	}
	return i
}
