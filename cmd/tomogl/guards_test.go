package main

import (
	"bytes"
	"regexp"
	"strings"
	"testing"
)

func TestNoFileThatAScanIsReadThroughIsReplaced(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, smallScan)
	w.python(`
L = h5py.ExternalLink
with h5py.File('middle.h5', 'w') as f:
    f['x'] = L('scan.h5', 'exchange')
with h5py.File('pixel.h5', 'w') as f:
    f['x'] = 0.65
with h5py.File('master.nxs', 'w') as f:
    f['exchange'] = L('middle.h5', 'x')
    f['measurement/instrument/detector/actual_pixel_size_x'] = L('pixel.h5', 'x')`)
	for _, name := range []string{"middle.h5", "pixel.h5"} {
		w.expect(2, "recon master.nxs --overwrite -o "+name, "it is the input")
	}
}

func TestDamageInAnAttributeFailsOnlyItsScan(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, smallScan)
	w.python(`
with h5py.File('scan.h5') as scan, h5py.File('damaged.h5', 'w') as f:
    f['exchange/data'], f['exchange/theta'] = scan['exchange/data'][:], scan['exchange/theta'][:]
    f['exchange/theta'].attrs['units'] = 'degrees'`)
	// The attribute's text has its length, followed by its heap's address. The library believes a length of 2 GiB.
	content := w.read("damaged.h5")
	heap := bytes.Index(content, []byte("GCOL"))
	at := bytes.Index(content, []byte{7, 0, 0, 0, byte(heap), byte(heap >> 8), byte(heap >> 16), 0})
	content[at+3] = 0x7f
	w.write("damaged.h5", content)
	w.expect(2, "recon damaged.h5 scan.h5 --backend cpu -o {name}.npy", "damaged.h5 is damaged", "1 of 2 scans done")
}

func TestCrampedConeNamesTheBudgetForFullSpeed(t *testing.T) {
	w := newWorkplace(t)
	const cone = " --geometry cone --source-axis 100mm --source-detector 250mm --pixel-size 0.8mm"
	w.python(`np.save('scan.npy', np.tile(np.hanning(128).astype('f4'), (90, 96, 1)))`)
	const line = "recon scan.npy -o v.npy --overwrite --backend cpu --threads 1 --center middle --angles 0:360 " +
		"--signal attenuation --slices 0:32" + cone + " --memory "
	budget := func(pattern, said string) string {
		t.Helper()
		match := regexp.MustCompile(`--memory (\S+) ` + pattern).FindStringSubmatch(said)
		if match == nil {
			t.Fatalf("no budget %s:\n%s", pattern, said)
		}
		return match[1]
	}
	least := budget("would do", w.expect(2, line+"1KiB").stderr)
	ample := budget("gives full speed", w.expect(0, line+least).stderr)
	if said := w.expect(0, line+ample).stderr; strings.Contains(said, "full speed") {
		t.Errorf("%s is cramped too:\n%s", ample, said)
	}
}
