package main

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/sys/mem"
)

// cutUp is Python that saves parts of a foam's scan at some offsets, the whole scan and the true slices.
const cutUp = `import foam
def cut(name, offsets, rows, columns, radius, source=None, views=60):
    offsets, degrees = np.array(offsets, float), np.arange(views) * (360 if source else 180) / views
    width, height = (round(n + reach) if reach > 5 else n for n, reach in zip((columns, rows), offsets.max(0)))
    rod, center = foam.Foam(radius, height, pores=radius * radius * height // 500, largest=4), width / 2 - 0.2
    parts = [foam.expose(rod.project(degrees, rows, columns, center - x, y + (rows - height) / 2, source) + 0.04 * i, i) for i, (x, y) in enumerate(offsets)]
    for i, part in enumerate(parts): foam.save(f"{name}{i}.h5", *part, degrees)
    foam.save(f"whole-{name}.h5", *foam.expose(rod.project(degrees, height, width, center, 0, source), 9), degrees)
    rod.truth(np.arange(height) - (height - 1) / 2, width).astype("f4").tofile(name + ".true")
    return parts, degrees
`

const unitCone = " --geometry cone --source-axis 300cm --source-detector 300cm --pixel-size 1cm"

// joins checks the offsets that a line finds, and returns its run.
func (w workplace) joins(line string, want ...[2]float64) made {
	w.Helper()
	var got struct {
		Parts []struct{ Column, Row float64 }
	}
	m := w.recon(line)
	w.decode(outcome{stdout: w.python(`import json; print(json.dumps(json.load(open("out.npy.json"))["settings"]))`)}, &got)
	for i, at := range want {
		if len(got.Parts) != len(want) || max(math.Abs(got.Parts[i].Column-at[0]), math.Abs(got.Parts[i].Row-at[1])) > 0.25 {
			w.Fatalf("%s: the offsets are %v, want %v", line, got.Parts, want)
		}
	}
	return m
}

func TestJoinedPartsAreAsGoodAsOneScan(t *testing.T) {
	w := newWorkplace(t)
	w.python(cutUp + `cut("grid", [(0, 0), (28.6, 0.2), (0.4, 15.5), (29.1, 16.1)], 24, 40, 30)
cut("cones", [(0, 0), (1.2, 21.1)], 32, 48, 20, 300)`)
	for name, c := range map[string]struct {
		flags   string
		offsets [][2]float64
	}{
		"grid":  {"", [][2]float64{{0, 0}, {28.6, 0.2}, {0.4, 15.5}, {29.1, 16.1}}},
		"cones": {unitCone, [][2]float64{{0, 0}, {1.2, 21.1}}},
	} {
		truth, whole := mem.Cast[float32](w.read(name+".true")), w.recon("whole-"+name+".h5"+c.flags)
		line := "--join " + name + "?.h5" + c.flags
		joined := w.joins(line, c.offsets...)
		if !slices.Equal(joined.Shape, whole.Shape) || len(joined.Warnings) > 0 {
			t.Fatalf("%s: the shape is %v, with the warnings %q", name, joined.Shape, joined.Warnings)
		}
		pixels := whole.Shape[1] * whole.Shape[2]
		for at := 0; at < len(truth); at += pixels {
			want := truth[at:][:pixels]
			if ratio := distance(want, joined.samples[at:]) / distance(want, whole.samples[at:]); ratio > 1.2 {
				t.Errorf("%s: slice %d has %.3g times one scan's error", name, at/pixels, ratio)
			}
		}
		run := map[string]func(string) made{"grid": w.recon, "cones": w.reconOnBoth}[name] // only these reach a kernel in a new way
		if some := run(line + " --slices 19:22 --memory 12MiB --threads 1"); !slices.Equal(some.samples, joined.samples[19*pixels:22*pixels]) {
			t.Errorf("%s: a few slices differ from the whole volume's", name)
		}
		w.expect(0, "recon -o "+name+"/ --shard 1/2 "+line)
		w.expect(0, "recon -o "+name+"/ --shard 0/2 --json "+line, joined.SHA256)
	}
}

func TestPartsThatStateTheirPlaces(t *testing.T) {
	w := newWorkplace(t)
	w.python(cutUp + `parts, degrees = cut("p", [(0, 0), (0, 14.4)], 24, 40, 17, views=40)
os.mkdir("nx"), os.mkdir("rod"), os.mkdir("far")
plain = foam.expose(foam.Foam(17, 1, pores=0).project(degrees, 24, 40, 19.8), 1)
for i, part in enumerate(parts):
    foam.save_nxtomo(f"nx/{i}.nx", *part, degrees, z=13 * i)
    foam.save_nxtomo("both.nx", part[0][::1 - 2 * i], *part[1:], degrees[::1 - 2 * i], f"entry{10 ** i + 1}", z=-13 * i)
    foam.save_nxtomo(f"rod/{i}.nx", *plain, degrees, z=13 * i)
    foam.save_nxtomo(f"far/{i}.nx", *plain, degrees, z=30 * i)
    foam.save(f"rod{i}.h5", *plain, degrees)
foam.save("other.h5", *parts[1], degrees + 2)
np.savetxt("offsets.csv", [(0, 0), (0, 14.4)], delimiter=",", header="column,row", comments="")
os.mkdir("sky")
for i, (counts, flats, darks) in enumerate(cut("c", [(0, 0), (0, 21.3)], 32, 48, 20, 300)[0]):
    for view, frame in enumerate(counts): tifffile.imwrite(f"sky/bone~0{i}{view:08}.tif", (50000 * (frame - 100.0) / (flats.mean(0) - 100)).astype("u2"))
    for name in f"bone~0{i}", "bone": open(f"sky/{name}.log", "w").write(f"""[Acquisition]\nFilename Prefix=bone~0{i}\nNumber of Files=60\nNumber of Rows=32\nNumber of Columns=48
Object to Source (mm)=30\nCamera to Source (mm)=60\nImage Pixel Size (um)=100\nRotation Step (deg)=6\nUse 360 Rotation=YES\nRotation Direction=CC\nReference Intensity=50000
Scanning position={10 + 2 * i}.000 mm\nNumber of connected scans=2\nCurrent scan number={i + 1}\n""")`)
	offsets := [][2]float64{{0, 0}, {0, 14.4}}
	// The second has the wrong sign, and one part turns backwards.
	if w.joins("nx --join", offsets...).SHA256 != w.joins("both.nx --join", offsets...).SHA256 {
		t.Error("a folder and a file of the same parts differ")
	}
	w.joins("p0.h5 p1.h5 --join --offsets offsets.csv --rings all --method cgls --iterations 2 --slices 20", offsets...)
	if !w.joins("rod --join", [2]float64{}, [2]float64{0, 13}).warns("does not confirm") {
		t.Error("a featureless overlap has no warning")
	}
	// The budget that a refusal names has room for the parts' flats too.
	const metal = "p0.h5 p1.h5 --join --metal auto"
	w.recon(metal + " --memory " + w.leastMemory(metal))
	w.joins("sky", [2]float64{}, [2]float64{0, 21.3})
	w.expect(0, "info sky/bone.log", "stack of 2 circles")
	w.expect(0, "info sky/bone~01.log", "this part alone")
	for line, cause := range map[string]string{
		"far":             "far/1.nx does not overlap far/0.nx",
		"rod0.h5 rod1.h5": "no overlap is found between rod1.h5 and rod0.h5",
		"p0.h5 other.h5":  "the same angles",
		"p0.h5 nx/1.nx":   "the pixel size of nx/1.nx",
		"p0.h5":           "several parts",
		"p0.h5 ./p0.h5":   "twice",
		"p0.h5 p1.h5 rod0.h5 --offsets offsets.csv": "each of the 3 parts",
	} {
		w.expect(2, "recon -o x.npy --join "+line, cause)
	}
	w.expect(2, "recon --join p0.h5 p1.h5 -o p1.h5 --overwrite", "p1.h5")

	w.expect(2, "recon both.nx -o x.npy", "--join", "{entry}")
	if out := w.expect(0, "recon both.nx -o each/{entry}.npy").stdout; strings.Index(out, "entry2.npy") > strings.Index(out, "entry11.npy") {
		t.Errorf("the entries are not in the order of their numbers:\n%s", out)
	}
	w.expect(0, "recon both.nx:/entry1? -o some/{name}-{entry}.npy")
	w.expect(0, "diff each/entry11.npy some/both-entry11.npy")
	w.expect(0, "recon both.nx:/*/instrument/detector/data -o all/")
	w.expect(2, "recon both.nx:/scan* -o {entry}.npy", "nothing in both.nx matches")
}
