package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestOneBadScanDoesNotStopTheRest(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.h5 --columns 48 --views 60 --rows 3 --center 22")
	w.expect(0, "phantom -o c.tif --columns 80 --views 90 --rows 2 --center 41.5")
	w.write("b.tif", []byte("not an image"))
	var got struct {
		Scans []struct {
			made
			Error string
		}
		Failed []string
		Error  string
	}
	w.decode(w.expect(2, "recon a.h5 b.tif gone.h5 c.tif --backend cpu --json -o out/{name}.npy --preview png/{index}.png", "2 of 4 scans failed"), &got)
	if len(got.Scans) != 4 || !slices.Equal(got.Failed, []string{"b.tif", "gone.h5"}) || got.Error == "" || !strings.Contains(got.Scans[1].Error, "b.tif") {
		t.Fatalf("got %+v", got)
	}
	for i, name := range map[int]string{0: "a.h5", 3: "c.tif"} {
		alone, scan := w.recon(name), got.Scans[i]
		if scan.SHA256 != alone.SHA256 || !slices.Equal(scan.Notes, alone.Notes) || !w.exists(fmt.Sprintf("png/%d.png", i)) {
			t.Errorf("%s gives %+v among others, and %+v alone", name, scan, alone)
		}
		w.expect(0, "diff out.npy out/"+name[:1]+".npy")
	}
	w.expect(2, "recon a.h5 b.tif c.tif --backend cpu -q -o all/", "scan 2 of 3: b.tif", "wrote all/a/", "FAILED b.tif", "wrote all/c/", "2 of 3 scans done")
	w.expect(0, "recon a.h5 c.tif --backend cpu -o all/ --resume", "already finished", "2 of 2 scans done")
	w.expect(0, "recon a.h5:/exchange/data --backend cpu -o one/{name}.tif", "wrote one/a.tif")
}

func TestCollidingOutputsAreRefusedBeforeAnyWork(t *testing.T) {
	w := newWorkplace(t)
	for _, name := range []string{"x/scan.tif", "y/scan.tif", "y/other.npy", "x/other.tif"} {
		w.expect(0, "phantom --columns 32 --views 40 --rows 2 -o "+name)
	}
	w.expect(2, "recon y/other.npy x/scan.tif y/scan.tif -o out/", "would both be written to out/scan/", "{parent}")
	w.expect(2, "recon x/scan.tif x/other.tif -o out/ --preview p.png", "both be written to p.png")
	w.expect(2, "recon x/scan.tif x/other.tif -o out.tif", "an output each")
	w.expect(2, "recon y/scan.tif x/scan.tif -o {parent}/ --overwrite", "holds the input")
	w.expect(2, "recon y/other.npy y/scan.tif -o y/{name}.tif --overwrite", "y/scan.tif: it is the input")
	if w.exists("out") || w.exists("y/other.tif") {
		t.Fatal("a refused command wrote something")
	}
	w.expect(0, "recon x/scan.tif y/scan.tif --backend cpu -o out/{parent}-{name}.tif", "out/x-scan.tif", "out/y-scan.tif")
}

func TestAPatternWithoutQuotesIsNoListOfScans(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o f/p_0.tif --columns 32 --views 40 --rows 1")
	frames := "f/p_0.tif"
	for i := 1; i < 10; i++ {
		name := fmt.Sprintf("f/p_%d.tif", i)
		w.write(name, w.read("f/p_0.tif"))
		frames += " " + name
	}
	for _, name := range []string{"out.tif", "out/", "out/{name}.tif"} {
		w.expect(2, "recon "+frames+" -o "+name, "frames of one scan", "'f/p_*.tif'")
	}
	w.expect(2, "recon f --flats f/p_0.tif f/p_1.tif -o out/", "--flats 'f/p_*.tif'")
	if _, err := os.Stat(w.path("out")); err == nil {
		t.Fatal("a refused command wrote something")
	}
	w.expect(0, "recon "+frames+" --axes angle,column --center middle --backend cpu -o out/{name}.tif", "10 of 10 scans done")
}
