package main

import "testing"

func TestAStatedOffsetAxis(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o views.npy --object disc --radius 40 --columns 64 --rows 2 --views 120 "+
		"--angles 0:360 --center 52")
	w.python(`with h5py.File('half.nx', 'w') as f:
    f.update({'e/definition': 'NXtomo', 'e/sample/rotation_angle': np.arange(120) * 3.})
    detector = f.create_group('e/instrument/detector')
    detector.update(data=np.load('views.npy'), image_key=[0] * 120, field_of_view='Half')`)
	const scan = "half.nx --center 52 --signal attenuation"
	stated, given := w.recon(scan), w.recon(scan+" --offset-axis")
	if stated.SHA256 != given.SHA256 || len(stated.Warnings) > 0 {
		t.Errorf("the file gives %+v and %q, and the flag %+v", stated.Summary, stated.Warnings, given.Summary)
	}
	if off := w.recon(scan + " --offset-axis=false"); off.Shape[1] != 64 {
		t.Errorf("turned off, it gives the shape %v", off.Shape)
	}
	w.expect(0, "info --views 0:60 "+scan, "full turn that would double")
}
