package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
)

type madeSeries struct {
	SHA256   string
	Shape    []int
	Times    []float64
	TimeUnit string `json:"time_unit"`
	Center   float64
	Resumed  int
	Range    []float64
}

func (w workplace) series(line string) (m madeSeries) {
	w.Helper()
	w.decode(w.expect(0, "recon --backend cpu --json "+line), &m)
	return m
}

const growing = "phantom -o scan.h5 --object porous --columns 48 --rows 6 --views 160 --angles 0:720 --center 24.5 --noise 0.01 --faults growth,rings=0.005,zingers"

func TestEachStepIsASingleRun(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, growing)
	w.expect(0, "phantom -o cone.h5 --geometry cone --object porous --columns 32 --rows 6 --views 80 --angles 0:720 --noise 0.01 --faults growth")
	// Flats between the turns, a table of shifts, and each view's time.
	w.python(`import foam
with h5py.File("scan.h5") as f: data, flats, darks, theta = (f["exchange"][k][:] for k in ("data", "data_white", "data_dark", "theta"))
foam.save_nxtomo("keyed.nx", np.concatenate([data[:50], flats[:2] + 900, data[50:], flats[:2] - 900]), flats, darks, np.r_[theta[:50], 0, 0, theta[50:], 0, 0])
with h5py.File("keyed.nx", "a") as f:
    d = f["entry/instrument/detector"]
    d["image_key"][66:68], d["image_key"][-2:], d["start_time"] = 1, 1, np.arange(180) / 2
    d["start_time"].attrs["units"] = "s"
np.savetxt("shifts.txt", np.random.default_rng(0).normal(0, 0.1, (160, 2)))`)
	const cone = "cone.h5 --geometry cone --source-axis 128mm --source-detector 256mm --pixel-size 1mm --accept opposite-views"
	for _, c := range []struct {
		line, series, step string
		times              []float64
	}{
		{"scan.h5 --rings all --zingers auto --hardening 0.1 --dose 0,0,3,6", "auto", "120:160", []float64{19.5, 59.5, 99.5, 139.5}},
		{"scan.h5 --method fourier --bin 2 --memory 8MiB", "40:50 --times 0.5", "100:140", []float64{9.75, 34.75, 59.75}},
		{"scan.h5 --method tv --iterations 3 --strength 0.5 --strength-scale 1 --weights even --air-level 0 --bounds 0: --extent 48", "40:30 --steps 1:3", "60:100", []float64{49.5, 79.5}},
		{"keyed.nx --shifts shifts.txt --tilt 0.2", "auto --views :120", "80:120", []float64{17.75, 38.5, 58.75}},
		{cone, "auto", "40:80", []float64{19.5, 59.5}},
	} {
		all := w.series(c.line + " -o all.npy --overwrite --series " + c.series)
		one := w.recon(fmt.Sprintf("%s --views %s --center %g", c.line, c.step, all.Center))
		if !slices.Equal(all.Times, c.times) || !slices.Equal(all.Shape, append([]int{len(c.times)}, one.Shape...)) {
			t.Errorf("%s: the times are %v and the shape is %v", c.line, all.Times, all.Shape)
		}
		if !bytes.HasSuffix(w.read("all.npy"), w.read("out.npy")[128:]) {
			t.Errorf("%s: the last step differs from a single run", c.line)
		}
	}
}

func TestASweepShowsOneStepOfASeries(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, growing)
	const line = " scan.h5 --series auto --slices 2 --backend cpu --overwrite "
	for steps, views := range map[string]string{"": "80:120", "--steps 0": "0:40"} {
		w.expect(0, "sweep -o sweep/ --vary center=24.5,25"+line+steps)
		w.recon("scan.h5 --slices 2 --center 24.5 --views " + views)
		w.expect(0, "diff out.npy sweep/00_center_24.5.tif")
	}
}

func TestASeriesIsStoredInEveryForm(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, growing)
	const line = "scan.h5 --series auto --times 0.1 "
	want := w.series(line + "-o all.npy --preview middle.png --report middle.html")
	for _, rest := range []string{"all.h5", "all.tif", "all.zarr --shard 1/3", "all.zarr --shard 0/3", "all.zarr --shard 2/3", "all.h5 --resume"} {
		if got := w.series(line + "-o " + rest); got.SHA256 != want.SHA256 && !strings.Contains(rest, "/3") {
			t.Errorf("-o %s has another digest", rest)
		}
	}
	if got := w.series(line + "-o all.zarr --shard finish"); got.SHA256 != want.SHA256 {
		t.Error("the shards have another digest")
	}
	w.series(line + "-o part.zarr --shard 1/2")
	if got := w.series(line + "-o part.zarr --resume"); got.SHA256 != want.SHA256 || got.Resumed != 12 {
		t.Errorf("a run that took over %d slices has another digest", got.Resumed)
	}
	w.expect(2, "recon scan.h5 --series 40:39 -o all.h5 --resume", "series")
	w.series(line + "-o each/{time}.npy --shard 1/2")
	w.expect(2, "recon "+line+"-o each/{time}.npy --shard finish", "each/0000.npy is not finished")
	if got := w.series(line + "-o each/{time}.npy --preview each/{time}.png"); got.Resumed != 12 || !w.exists("each/0001.png") {
		t.Errorf("%d slices were kept", got.Resumed)
	}
	w.expect(2, "recon "+line+"-o each/{time}.npy", "--overwrite")
	limits := w.series(line + "-o grey/{time}.tif --dtype uint8").Range
	w.expect(0, "prepare "+line+"-o frames/{time}.h5")
	w.recon("frames/0002.h5")
	w.python(`import zarr
want = np.load("all.npy")
assert want.shape == (4, 6, 48, 48) and np.array_equal(np.load("out.npy"), want[2])
with h5py.File("all.h5") as f: assert np.array_equal(f["exchange/data"], want) and np.allclose(f["exchange/time"], [1.95, 5.95, 9.95, 13.95])
with tifffile.TiffFile("all.tif") as f: assert f.series[0].axes == "TZYX" and f.imagej_metadata["finterval"] == 4 and np.array_equal(f.asarray(), want)
z = zarr.open("all.zarr", "r")
assert np.array_equal(z["0"], want) and z.attrs["multiscales"][0]["axes"][0] == {"name": "t", "type": "time", "unit": "second"}
assert np.array_equal([np.load(f"each/000{i}.npy") for i in range(4)], want)
low, high = map(float, sys.argv[1:])
grey = np.array([tifffile.imread(f"grey/000{i}.tif") for i in range(4)])
assert np.abs(low + grey * (high - low) / 255 - want).max() < 0.51 * (high - low) / 255`, fmt.Sprint(limits[0]), fmt.Sprint(limits[1]))
	for _, other := range []string{"all.h5", "all.tif", "all.zarr"} {
		w.expect(0, "diff all.npy "+other)
	}
	w.expect(0, "info all.h5", "4 x 6 x 48 x 48")
	w.expect(2, "recon "+line+"-o folder/", "{time}")
	w.expect(2, "recon scan.h5 --views :40 -o {time}.npy", "--series")
	w.expect(2, "recon "+line+"-o x.npy --steps 4", "4 steps")
	w.expect(2, "recon scan.h5 --series 200 -o x.npy", "only 160 views")
	w.expect(2, "recon "+line+"-o x.npy --shifts auto", "table")
}

func TestAnAxisOfTime(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, growing)
	w.python(`import zarr
with h5py.File("scan.h5") as f: data, flats, darks = (f["exchange"][k][:] for k in ("data", "data_white", "data_dark"))
data = np.stack([data[:40], data[80:120], data[:40] // 2 + 50])
for name, a in dict(flats=flats, darks=darks, plain=data.reshape(120, 6, 48), time0=data, time1=data.transpose(1, 0, 2, 3),
        time3=data.transpose(1, 2, 3, 0), lines=data[:, :, 3], row=data[:, :, 3:4]).items(): np.save(name, np.ascontiguousarray(a))
np.savetxt("angles.txt", np.tile(np.arange(40) * 4.5, 3))
tifffile.imwrite("hyper.tif", data, imagej=True)
with h5py.File("four.h5", "w") as f:
    f["whole"] = data
    f.create_dataset("odd", data=data, chunks=(2, 7, 4, 48), compression="gzip")
    f.create_dataset("library", data=data, chunks=(2, 7, 4, 48), scaleoffset=0)
z = zarr.open("named.zarr", "w", shape=(40, 3, 6, 48), chunks=(7, 2, 6, 20), dtype="u2")
z[:], z.attrs["_ARRAY_DIMENSIONS"] = data.transpose(1, 0, 2, 3), ["angle", "time", "y", "x"]
own = np.stack([flats[0], flats[0], flats[0] // 2 + 50])
np.save("own", own), np.save("own4", own[:, None]), np.save("last", data[2]), np.save("last_flat", own[2])`)
	const fields = " --flats flats.npy --darks darks.npy --center 24.5"
	want := w.recon("plain.npy --angles angles.txt --series auto" + fields).SHA256
	for _, line := range []string{
		"time0.npy --series auto", "time1.npy --axes angle,time,row,column", "time3.npy --axes angle,row,column,time", "hyper.tif --series auto",
		"four.h5:/whole --series auto", "four.h5:/odd --series auto", "four.h5:/library --series auto", "named.zarr",
	} {
		if w.recon(line+fields).SHA256 != want {
			t.Errorf("%s gives other samples", line)
		}
	}
	w.expect(2, "recon time0.npy -o x.npy", "four axes", "--axes")
	w.expect(2, "recon time0.npy -o x.npy --axes time,angle,column", "does not fit")
	if a, b := w.recon("lines.npy --axes time,angle,column --signal counts"), w.recon("row.npy --axes time,angle,row,column --signal counts"); a.SHA256 != b.SHA256 {
		t.Error("a series of sinograms depends on its axis of rows")
	}
	last := w.recon("last.npy --flats last_flat.npy --darks darks.npy --center 24.5 --views ::2").samples
	for _, flats := range []string{"own.npy", "own4.npy"} {
		if all := w.recon("time0.npy --series auto --darks darks.npy --center 24.5 --views ::2 --flats " + flats).samples; !slices.Equal(all[2*len(last):], last) {
			t.Errorf("with %s the last step lacks its own flat", flats)
		}
	}
}
