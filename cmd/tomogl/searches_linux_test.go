package main

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/testkit/oracle"
)

// Each search is given 1 MiB, and then the budget that its refusal names.
func TestSearchesStayWithinTheBudgetAndDecideAlike(t *testing.T) {
	const own, ample = 64, " --memory 4GiB" // MiB beside the budget
	w := newWorkplace(t)
	w.python(`
def save(name, views, rows, columns, shift=0):
    a, u = np.arange(views)[:, None] * np.pi / views, (np.arange(columns) - np.reshape(shift, (-1, 1))) / columns - 0.5
    p = 4 * np.sqrt(np.maximum(0.09 - (u - 0.1 * np.cos(a)) ** 2, 0))
    counts = np.random.default_rng(1).poisson(2e4 * np.exp(-p + 0.1 * p * p)).astype("u2")
    counts[7:9] *= name != "moved.npy"  # blank lines are filled from the views that are read with them
    np.save(name, np.repeat(counts[:, None], rows, 1))
save("wide.npy", 300, 5, 12288), save("moved.npy", 400, 32, 1024, np.random.default_rng(2).normal(0, 2, 400)), save("tall.npy", 3, 3000, 3000)`)
	for line, decision := range map[string]string{
		"wide.npy --center middle --hardening auto":              "hardening: p becomes",
		"wide.npy --center middle --method cgls --iterations 1":  "weights: ",
		"moved.npy --center middle --method sirt --iterations 1": "bounds: ",
		"moved.npy --shifts auto":                                "shifts: up to",
		"tall.npy --center middle --dose 0,0,3000,3000":          "dose: ",
	} {
		line = "info --signal counts --air 0:20 --threads 2 " + line
		want, budget := w.expect(0, line+ample, decision).stdout, "1"
		for {
			out := oracle.Python(t, `
import resource, subprocess, sys
result = subprocess.run(sys.argv[2:], cwd=sys.argv[1], capture_output=True, text=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024, result.stderr if result.returncode else result.stdout, end="")`,
				append([]string{w.dir}, w.command(line+" --memory "+budget+"MiB").Args...)...)
			peak, got, _ := strings.Cut(out, " ")
			used, _ := strconv.Atoi(peak)
			if allowed, _ := strconv.Atoi(budget); used > allowed+own {
				t.Errorf("%s takes %d MiB of %d", line, used, allowed)
			}
			t.Log(line, budget, used)
			if more := regexp.MustCompile(`--memory (\d+)MiB would do`).FindStringSubmatch(got); more != nil && more[1] != budget {
				budget = more[1]
				continue
			}
			if strings.TrimSpace(got) != strings.TrimSpace(want) {
				t.Errorf("%s in %s MiB gives\n%s\nand in an ample budget\n%s", line, budget, got, want)
			}
			break
		}
	}
}
