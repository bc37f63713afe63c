package decide

import (
	"fmt"
	"os"

	"github.com/tomogl/tomogl/internal/fit"
)

func (c *check) debug(what string) {
	if os.Getenv("FITDEBUG") != "" {
		names := map[*fit.Parameter]string{fit.Center: "center", fit.CenterRow: "row", fit.Tilt: "tilt", fit.Slant: "slant", fit.Convergence: "conv", fit.Pitch: "pitch", fit.LaminoAngle: "lamino", fit.Stretch: "stretch", fit.Drift: "drift"}
		fmt.Fprintf(os.Stderr, "  %s %v: misfit %.5f px %.2f noise %.5f motion %.2f", what, c.copy, c.best.Misfit, c.copy.Pixels(c.best.Misfit), c.noise, c.best.Motion())
		for p, e := range c.best.Estimates {
			d := e.Value - p.In(c.stated)
			fmt.Fprintf(os.Stderr, " | %s %.4g±%.2g z %.1f g/m %.2f px %.2f", names[p], e.Value, e.Error, d/e.Error, e.Rise*d*d/c.best.Misfit, c.copy.Pixels(e.Rise*d*d))
		}
		fmt.Fprintln(os.Stderr)
	}
}
