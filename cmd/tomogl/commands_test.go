package main

import (
	"bytes"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/tools/compare"
)

func TestTroubleHasStatus2AndNamesItsCause(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.tif --rows 4 --columns 64 --views 30")
	scan := w.read("a.tif")
	w.write("empty.tif", nil)
	w.write("cut.tif", scan[:len(scan)/2])
	w.write("text.tif", []byte("angle,value\n0,1\n"))
	w.write("taken.tif", []byte("mine"))
	w.write("typo.yaml", []byte("centre: 30\n"))
	w.python(`
tifffile.imwrite("colour.tif", np.zeros((30, 64, 3), "u1"), photometric="rgb")
np.lib.format.write_array_header_1_0(open("huge.npy", "wb"), dict(descr="<f4", fortran_order=False, shape=(60000, 60000, 60000)))
np.save("wide.npy", np.zeros((2, 70000), "u1")), np.save("flat.npy", np.ones((4, 63), "f4")), np.save("nan.npy", np.full((9, 9), np.nan))`)
	for line, cause := range map[string]string{
		"empty.tif": "empty", "cut.tif": "cut", "colour.tif": "colour", "text.tif": "text.tif", "huge.npy": "60000", "wide.npy": "65536",
		"absent.tif": "absent.tif", "nan.npy --signal attenuation": "no finite", "": "INPUT", "a.tif a.tif a.tif": "quotes",
		"a.tif --center 64": "off the detector", "a.tif --center 5 --columns 10:": "--columns", "a.tif --config typo.yaml": `"center"`,
		"a.tif -o taken.tif": "--overwrite", "a.tif -o a.tif --overwrite": "input", "a.tif -o b.jpg": ".tif", "a.tif -o no/b.tif": "does not exist",
		"a.tif --centre 3": `"--center"`, "a.tif --filter hanning": `"hann"`, "a.tif --slices 4": "4 rows", "a.tif --views 0:31": "30 views",
		"a.tif --roi 60,0,5,5": "--roi", "a.tif --bin 65": "--bin", "a.tif --bin 2 --slices ::3": "multiple", "a.tif --air 60:70": "--air",
		"a.tif --pixel-size 0.65": "unit", "a.tif --range 0:1": "--dtype", "a.tif --preview b.jpg": ".png", "a.tif --flats flat.npy": "63",
		"a.tif --memory 1KiB": "would do", "a.tif --backend cpu --require-hardware": "hardware", "a.tif --size 131072": "--roi",
	} {
		var failure struct{ Error string }
		if w.decode(w.expect(2, "recon -o b.tif --json "+line), &failure); !strings.Contains(failure.Error, cause) {
			t.Errorf("recon %s does not say %q: %s", line, cause, failure.Error)
		}
	}
	if w.exists("b.tif") || w.exists("b.tif.partial") || !bytes.Equal(w.read("a.tif"), scan) || string(w.read("taken.tif")) != "mine" {
		t.Error("a refused run left or changed a file")
	}
	w.expect(2, "recon a.tif", "-o")
	w.expect(2, "recno", "recon")
}

func TestFromAPhantomToItsTrueSlices(t *testing.T) {
	w := newWorkplace(t)
	for name, flags := range map[string]string{
		"demo/a.tif": "", "b.h5": "--center 60.25 --angles 0:360 --noise 0.002",
		"c.npy": "--axes row,angle,column --angles 10:190 --endpoint --center 66", "d.mrc": "--signal counts --object disc",
	} {
		var scan struct {
			Flags []string `json:"recon_flags"`
		}
		w.decode(w.expect(0, "phantom --json --columns 128 --rows 5 --truth truth.npy --overwrite -o "+name+" "+flags), &scan)
		if m := w.recon(name + " --preview p.png " + strings.Join(scan.Flags, " ")); len(m.Warnings) > 0 {
			t.Errorf("%s: warnings %q", name, m.Warnings)
		}
		var d compare.Difference
		w.decode(w.expect(1, "diff out.npy truth.npy --json"), &d)
		w.near("the error of "+name, float64(d.RelativeL2), 0, 0.15) // of a skull two pixels thick; mirrored, it is 0.2 or more
		if picture, err := png.Decode(bytes.NewReader(w.read("p.png"))); err != nil || picture.Bounds().Dx() < 3*picture.Bounds().Dy()/2 {
			t.Errorf("%s: the preview has no three panels: %v", name, err)
		}
	}
	const noisy = "phantom --rows 3 --columns 32 --noise 0.5 -o "
	w.expect(0, noisy+"1.npy --threads 1")
	w.expect(0, noisy+"2.npy --threads 3")
	w.expect(0, noisy+"3.npy --seed 2")
	w.expect(0, "diff 1.npy 2.npy")
	var d compare.Difference
	w.decode(w.expect(1, "diff 1.npy 3.npy --json"), &d)
	w.near("the distance between two noises", float64(d.RMSE), 0.5*math.Sqrt2, 0.01)
}

func TestDiff(t *testing.T) {
	w := newWorkplace(t)
	samples := slices.Repeat([]float32{1, 0, float32(math.NaN())}, 5*20*10)
	w.save("a.tif", samples, 5, 20, 30)
	w.save("a.h5", samples, 5, 20, 30)
	w.save("shape.npy", samples, 5, 30, 20)
	w.expect(0, "diff a.tif a.h5", "0 samples differ")
	w.expect(1, "diff a.tif shape.npy", "shapes differ")
	w.expect(2, "diff a.tif absent.npy", "absent.npy")
	w.expect(2, "diff a.tif a.h5 --image a.tif --overwrite", "input")

	mem.Cast[uint32](samples)[3*600+4*30+6] ^= 1
	w.save("bit.npy", samples, 5, 20, 30)
	w.expect(1, "diff a.tif bit.npy --memory 1KiB --image d.png", "1 sample differs", "slice 3, row 4, column 6", "ULPs: 1")
	w.expect(0, "diff a.tif bit.npy --tolerance 2e-7 --image d.npy", "within")
	w.expect(1, "diff a.tif bit.npy --tolerance 1e-7", "beyond")
	w.near("A - B", w.number(`print(np.nansum(np.load("d.npy")))`), -0x1p-23, 1e-12)

	samples[0] = float32(math.NaN())
	w.save("nan.npy", samples, 5, 20, 30)
	w.expect(1, "diff a.tif nan.npy --tolerance 1e30 --json", `"max_difference": null`)
}

func TestCompareMeasuresBothSidesAgainstTheReference(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.h5 --rows 11 --columns 64 --views 90")
	line := "compare a.h5 --json --slices 1:"
	if !withGPU {
		line += " --backend cpu"
	}
	var report compare.Report
	w.decode(w.expect(0, line), &report)
	if report.Samples != 10*64*64 || report.Differing != 0 || len(report.Reference.Slices) != 8 {
		t.Errorf("got %+v", report)
	}
	for _, side := range report.Sides {
		if side.Error <= 0 || side.Error > 1e-3 {
			t.Errorf("got %+v", side)
		}
	}
}

func TestSettingsComeFromInitAndTheEnvironment(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.npy --rows 1 --columns 32")
	w.expect(0, "init")
	w.expect(2, "init", "--overwrite")
	w.write("tomogl.yaml", bytes.ReplaceAll(w.read("tomogl.yaml"), []byte(`#filter: "ramp"`), []byte("filter: hann")))
	w.env = []string{"TOMOGL_CONFIG=tomogl.yaml", "TOMOGL_CENTER=15.25", "TOMOGL_SIZE=9"}
	if m := w.recon("a.npy --size 20"); m.Filter != "hann" || m.Center != 15.25 || m.Size != 20 {
		t.Errorf("got %+v", m.Decisions)
	}
}

func TestJSONKeepsItsKeys(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.h5 --rows 2 --columns 32")
	for line, keys := range map[string]string{
		"recon a.h5 -o b.tif":        "backend device kernel center shape sha256 seconds warnings notes repaired clipped resumed range unit signal output",
		"info a.h5":                  "format shape dtype views rows columns flats darks signal center recon problems warnings",
		"diff a.h5 a.h5":             "equal shapes samples differing max_difference max_difference_at max_ulps rmse relative_l2",
		"compare a.h5 --backend cpu": "equal samples differing max_difference max_ulps rmse backends reference seconds warnings",
	} {
		var object map[string]any
		w.decode(w.expect(0, line+" --json"), &object)
		for key := range strings.FieldsSeq(keys) {
			if _, ok := object[key]; !ok {
				t.Errorf("%s lacks %s", line, key)
			}
		}
	}
}

func TestHelpAndCompletion(t *testing.T) {
	w := newWorkplace(t)
	for _, cmd := range subcommands() {
		if o := w.expect(0, cmd.Name()+" --help", "Examples:"); o.stderr != "" {
			t.Errorf("%s --help writes to standard error", cmd.Name())
		}
	}
	w.expect(0, "--version", "tomogl ")
	w.expect(0, "completion bash", "tomogl")
	w.expect(0, "__complete recon --filter s", "shepp-logan")
}
