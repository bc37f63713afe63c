package main

import (
	"testing"

	"github.com/tomogl/tomogl/internal/tools/phantom"
)

func TestOurOwnVolumesAreNotTakenForTheScan(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o views.npy --columns 32 --rows 12 --views 20")
	w.python(`os.makedirs('scan/proj')
for i, view in enumerate(np.load('views.npy')):
    tifffile.imwrite(f'scan/proj/p_{i}.tif', view)`)
	want := w.recon("scan --center middle")
	for _, output := range []string{"scan/volume.tif", "scan/volume.npy", "scan/volume.mrc", "scan/raw/"} {
		w.expect(0, "recon scan --center middle --backend cpu -o "+output)
	}
	if got := w.recon("scan --center middle"); got.SHA256 != want.SHA256 || len(got.Warnings) != len(want.Warnings) {
		t.Errorf("got %+v and %q, want %+v", got.Summary, got.Warnings, want.Summary)
	}
	w.expect(0, "diff scan/raw scan/volume.npy")
}

func TestAnNXtomoConeUnderAnyName(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o cone.npy --geometry cone --object sphere --radius 9 --position 14,-9,0 --value 3 "+
		"--columns 64 --rows 32 --views 120"+labBeam)
	w.python(`for name in 'entry', 'my_sample':
    with h5py.File(name + '.nx', 'w') as f:
        e = f.create_group(name)
        e.update({'definition': 'NXtomo', 'sample/rotation_angle': np.arange(120) * 3.,
            'instrument/detector/data': np.load('cone.npy'), 'instrument/detector/image_key': [0] * 120})
        for field, value in {'detector/x_pixel_size': 0.2, 'detector/distance': 36.6, 'source/distance': -36.6}.items():
            e.create_dataset('instrument/' + field, data=value).attrs['units'] = 'mm'`)
	byFlags := w.recon("entry.nx --geometry cone --source-axis 36.6mm --source-detector 73.2mm")
	w.ball("the ball", byFlags, phantom.Ellipsoid{Value: 3, X: 14, Y: -9, A: 9}, 0.01)
	if stated := w.recon("my_sample.nx --geometry cone"); stated.SHA256 != byFlags.SHA256 {
		t.Errorf("the file's distances give %+v, and flags %+v", stated.Summary, byFlags.Summary)
	}
	w.expect(0, "info my_sample.nx", "--geometry cone uses its distances")
}
