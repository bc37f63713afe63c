package main

import "testing"

func TestFlatsAtAnotherExposure(t *testing.T) {
	w := newWorkplace(t)
	w.python(`t = np.arange(64) - 31.5
beam, rod = 8000 + 2000 * np.sin(t), 0.02 * np.sqrt(np.maximum(400 - t * t, 0))
for name, seconds in ('same', 1), ('half', 0.5):
    with h5py.File(name + '.h5', 'w') as f:
        flat = 1000 + seconds * beam
        for part, line, frames in ('', 1000 + beam * np.exp(-rod), 90), ('_white', flat, 2), ('_dark', 1000 + 0 * t, 2):
            f['exchange/data' + part] = np.tile(line, (frames, 2, 1)).round().astype('u2')
        f['measurement/instrument/detector/exposure_time'] = [1.]
        f['process/acquisition/flat_fields/different_flat_exposure'] = [b'Different']
        f['process/acquisition/flat_fields/flat_exposure_time'] = [seconds]`)
	for _, line := range []string{"same.h5", "half.h5", "half.h5 --tilt 0.01"} {
		m := w.reconOnBoth(line + " --center middle")
		if w.near(line, m.mean(0, 0, 15), 0.01, 1e-4); len(m.Warnings) > 0 {
			t.Errorf("%s: the warnings are %q", line, m.Warnings)
		}
	}
}
