package main

import (
	"math"
	"testing"

	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

func TestAResultThatIsKnownToBeWrongIsNotWritten(t *testing.T) {
	w := newWorkplace(t)
	object := append(phantom.Disc(25, 10, 12), phantom.Disc(-8, -20, 6)...)
	w.save("turn.npy", object.Scan(recon.EvenAngles(90, 2*math.Pi), 1, 128, 63.5), 90, 128)
	const scan = " turn.npy --angles 0:180 --center middle"
	for _, line := range []string{"recon -o out.npy --backend cpu", "prepare -o out.h5", "submit -o v/ --dry-run"} {
		w.expect(2, line+scan, "--angles 0:360", "--accept wrong-span")
		if w.exists("out.h5") || w.exists("v") || w.exists("out.npy") {
			t.Errorf("%s left an output", line)
		}
	}
	w.expect(0, "info"+scan, "[wrong-span]", "recon would stop: the result would be wrong")
	w.expect(0, "sweep --backend cpu --vary cutoff=0.5,1 -o trials/"+scan, "[wrong-span]")
	if m := w.recon(scan + " --accept wrong-span"); m.warns("full turn") {
		t.Errorf("got %q", m.Warnings)
	}
}

func TestBlankViewsStopARunOnlyIfTheyAreAir(t *testing.T) {
	w := newWorkplace(t)
	w.sinogram("a.npy", phantom.Disc(20, 10, 25), asIs)
	w.python(`
np.save("turned.npy", np.load("a.npy").T.copy())
a, t = np.deg2rad(np.arange(180) + 0.5)[:, None], np.arange(128) - 63.5
np.save("foil.npy", np.where(abs(t) < 500 * abs(np.cos(a)), 0.1 / abs(np.cos(a)), 0).astype("f4"))`)
	const line = "recon --backend cpu -o out.npy --signal attenuation --center middle "
	w.expect(2, line+"turned.npy", "--axes, such as column,angle", "--accept axes")
	w.expect(0, line+"foil.npy", "[doubtful-axes]")
}
