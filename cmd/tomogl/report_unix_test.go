//go:build unix

package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// page is a report, as Python's HTML parser reads it. The maps are by id.
type page struct {
	Tags, Attributes      []string
	Text, Paths, Pictures map[string]string // of the pictures, their digests
}

// page reads a report, and checks that it can neither run nor load anything.
func (w workplace) page(name string) (p page) {
	w.Helper()
	w.decode(outcome{stdout: w.python(`import hashlib, json, page
p = page.Page(sys.argv[1])
print(json.dumps(dict(Tags=list(p.tags), Attributes=list(p.attributes), Text=p.text, Paths=p.paths,
    Pictures={key: hashlib.sha256(value.tobytes()).hexdigest() for key, value in p.pictures.items()})))`, name)}, &p)
	harmless := strings.Fields(`html head meta title style body h1 h2 h3 p code table tr th td ul li figure figcaption img div section pre svg path text rect image
		lang charset http-equiv content name class id scope alt src href viewbox role aria-label d x y dy text-anchor width height preserveaspectratio transform`)
	for _, word := range slices.Concat(p.Tags, p.Attributes) {
		if !slices.Contains(harmless, word) {
			w.Errorf("%s has the tag or attribute %q", name, word)
		}
	}
	lacks := p.Pictures["slices"] == "" || p.Pictures["sinogram"] == ""
	if text := p.Text[""]; strings.Contains(text, "url(") || strings.Contains(text, "@import") || lacks {
		w.Errorf("%s loads something, or lacks a picture: %v", name, p.Pictures)
	}
	return p
}

func (w workplace) shows(p page, id string, phrases ...string) {
	w.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(p.Text[id], phrase) {
			w.Errorf("the report's %s lacks %q:\n%s", id, phrase, p.Text[id])
		}
	}
}

// repeat runs a report's command through sh, from another folder and without the workplace's variables.
func (w workplace) repeat(p page) (m made) {
	w.Helper()
	bin := w.TempDir()
	if err := os.Symlink(program, bin+"/tomogl"); err != nil {
		w.Fatal(err)
	}
	var stderr strings.Builder
	shell := exec.CommandContext(w.Context(), "sh", "-c", p.Text["command"]+" --overwrite --json")
	shell.Dir, shell.Env, shell.Stderr = bin, append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH")), &stderr
	out, err := shell.Output()
	if err != nil {
		w.Fatalf("%s: %v\n%s", p.Text["command"], err, &stderr)
	}
	w.decode(outcome{stdout: string(out)}, &m)
	for _, guess := range []string{"assumed", "a guess", "told from", "found in"} {
		if strings.Contains(strings.Join(m.Notes, "\n"), guess) {
			w.Errorf("%s still leaves something %s: %q", p.Text["command"], guess, m.Notes)
		}
	}
	return m
}

func TestReportRepeatsTheRun(t *testing.T) {
	const cone = " --geometry cone --source-axis 400mm --source-detector 900mm --pixel-size 0.2mm --angles 0:360"
	for name, c := range map[string]struct{ scan, phantom, flags string }{
		"exchange": {"scan.h5", "--rows 12 --center 49.3", "--dtype uint8 --bin 2 --tilt auto --zingers auto"},
		"counts":   {"scan.tif", "--rows 5 --signal counts", "--views ::2 --roi 3,4,50,60"},
		"sinogram": {"scan.npy", "--rows 1 --center 45.2", "--endpoint"},
		"cone":     {"scan.npy", "--rows 24 --geometry cone", "--slices 3::4" + cone},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkplace(t)
			w.expect(0, "phantom --columns 96 --views 120 --noise 0.005 -o "+c.scan+" "+c.phantom)
			w.write("site.yaml", []byte("filter: hann\nrings: all\n"))
			w.env = []string{"TOMOGL_CONFIG=site.yaml", "TOMOGL_CUTOFF=0.8"}
			plain := w.recon(c.scan + " " + c.flags)
			first := w.recon(c.scan + " --report r.html " + c.flags)
			p := w.page("r.html")
			w.shows(p, "result", first.SHA256)
			w.shows(p, "decisions", "filter: hann", "cutoff: 0.8")
			w.shows(p, "notes", first.Notes...)
			w.shows(p, "timings", "Whole run")
			w.write("site.yaml", []byte("filter: ramp\n"))
			if again := w.repeat(p); again.SHA256 != first.SHA256 || plain.SHA256 != first.SHA256 || again.Range != nil && *again.Range != *first.Range {
				t.Errorf("digests %s with a report, %s without, and %s from\n%s", first.SHA256, plain.SHA256, again.SHA256, p.Text["command"])
			}
		})
	}
}

func TestReportKeepsNamesAsText(t *testing.T) {
	w := newWorkplace(t)
	const name = "-<script>alert(1)<!-- \"it's\" &amp; $(touch x) `touch x`\n{{.}}\\ <img src=x onerror=a>.npy"
	w.expect(0, "phantom -o scan.npy --columns 64 --views 60 --rows 2")
	if err := os.Rename(w.path("scan.npy"), w.path(name)); err != nil {
		t.Fatal(err)
	}
	command := w.command("recon --backend cpu --json --report r.html")
	command.Args = append(command.Args, "--output=o"+name, "--", name)
	out, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	var first made
	w.decode(outcome{stdout: string(out)}, &first)
	p := w.page("r.html")
	for _, id := range []string{"title", "h1", "result", "notes", "decisions"} {
		w.shows(p, id, name)
	}
	if again := w.repeat(p); again.SHA256 != first.SHA256 || again.Output != "o"+name || w.exists("x") {
		t.Errorf("%s wrote %q with the digest %s", p.Text["command"], again.Output, again.SHA256)
	}
}

// peak returns the place across a chart of a path's highest point, from 0 to 1.
func peak(path string) (across float64) {
	numbers, top := strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune("ML ", r) }), math.Inf(1)
	for point := range slices.Chunk(numbers, 2) {
		x, _ := strconv.ParseFloat(point[0], 64)
		if y, _ := strconv.ParseFloat(point[1], 64); y < top {
			across, top = x/440, y
		}
	}
	return across
}

func TestReportShowsTheScan(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o scan.h5 --columns 128 --views 180 --rows 20 --center 60")
	w.python(`with h5py.File("scan.h5", "r+") as f: f["exchange/data"][5, 9, 3] = 0`)
	m := w.recon("scan.h5 --center 66 --slices 2:16 --report r.html")
	p := w.page("r.html")
	w.shows(p, "warnings", m.Warnings...)
	w.shows(p, "counts", "Invalid samples repaired: 1\n")
	w.shows(p, "sinogram", "row 9", "angle (degrees)")
	w.shows(p, "rows", "detector row")
	w.near("the scores' peak", 127*peak(p.Paths["scores.line"]), 60, 0.5)
	w.near("the mark of the given center", 127*peak(p.Paths["scores.guide"]), 66, 0.1)
	if m.Axis != nil || m.Center != 66 {
		t.Errorf("the report's search changed the run: %+v", m.Summary)
	}
	w.near("the sinogram's correlation with NumPy's", w.number(`import page
f = h5py.File("scan.h5")["exchange"]
data, flat, dark = f["data"][:, 9].astype(float), f["data_white"][:, 9].mean(0), f["data_dark"][:, 9].mean(0)
data[5, 3] = data[5, 2]
print(np.corrcoef(-np.log((data - dark) / (flat - dark)).ravel(), page.Page("r.html").pictures["sinogram"].ravel())[0, 1])`), 1, 1e-4)
	w.near("the frames' correlation with the file's", w.number(`import page
f, shown = h5py.File("scan.h5")["exchange"], page.Page("r.html").pictures
print(min(np.corrcoef(f[name][0].ravel(), shown[key].ravel())[0, 1] for key, name in (("projection", "data"), ("flat", "data_white"))))`), 1, 1e-2)
}

func TestReportAfterOtherRuns(t *testing.T) {
	for name, flags := range map[string]string{
		"parallel": "",
		"cone":     " --geometry cone --source-axis 400mm --source-detector 900mm --pixel-size 0.2mm --angles 0:360",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkplace(t)
			w.expect(0, "phantom -o scan.npy --columns 64 --views 60 --rows 70"+flags)
			line := "recon scan.npy --backend cpu" + flags
			w.expect(0, line+" -o whole/ --report whole/r.html")
			w.expect(0, line+" -o parts/ --shard 1/2 --report parts.html")
			if w.exists("parts.html") {
				t.Error("a shard reports on an unfinished output")
			}
			w.expect(0, line+" -o parts/ --shard 0/2 --report parts.html")
			w.expect(0, line+" -o whole/ --resume --report resumed.html")
			want := w.page("whole/r.html")
			for _, other := range []string{"parts.html", "resumed.html"} {
				got := w.page(other)
				w.shows(got, "histogram", "stand for all")
				if got.Pictures["slices"] != want.Pictures["slices"] || got.Pictures["sinogram"] != want.Pictures["sinogram"] {
					t.Errorf("%s has other pictures than a single run's report", other)
				}
				if command := got.Text["command"]; strings.Contains(command, "--shard") || strings.Contains(command, "--resume") {
					t.Errorf("%s does not make the whole output", command)
				}
			}
		})
	}
}

func TestReportIsRefusedUpFront(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.npy --columns 32 --views 30 --rows 2")
	w.write("b.npy", w.read("a.npy"))
	w.write("scan.html", w.read("a.npy"))
	w.write("old.html", []byte("kept"))
	for line, phrase := range map[string]string{
		"a.npy --report r.txt": ".html", "a.npy --report old.html": "--overwrite", "a.npy --report no/r.html": "no/r.html",
		"scan.html --report scan.html --overwrite": "input", "a.npy b.npy --report r.html": "both be written to r.html",
	} {
		if w.expect(2, "recon --backend cpu -o out/ "+line, phrase); w.exists("out") || string(w.read("old.html")) != "kept" {
			t.Fatalf("recon %s wrote something", line)
		}
	}
	w.expect(0, "recon a.npy b.npy --backend cpu -o out/ --report pages/{name}.html")
	p := w.page("pages/b.html")
	if w.shows(p, "command", "recon b.npy ", "--output=out/b/", "--report=pages/b.html"); strings.Contains(p.Text["notes"], "a.npy") {
		t.Errorf("the report on b.npy has the notes %s", p.Text["notes"])
	}
}

func TestTheReportOfAnIterativeRunHasItsResiduals(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.h5 --columns 48 --rows 3 --views 30 --radius 40 --noise 0.01")
	want := w.recon("a.h5 --method tv --iterations 7 --bounds :0.02 --center middle --report r.html")
	p := w.page("r.html")
	w.shows(p, "residuals", fmt.Sprint(want.Residuals[6]))
	if w.repeat(p).SHA256 != want.SHA256 {
		t.Errorf("%s gives other bits", p.Text["command"])
	}
}
