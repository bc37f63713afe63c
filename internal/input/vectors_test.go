package input_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/input/vectors"
)

func TestPosesInEveryKindOfFile(t *testing.T) {
	generate(t, `
from scipy.io import savemat
turns = [np.array([[c, -s, 0], [s, c, 0], [0, 0, 1]]) for c, s in zip(np.cos(theta / 30), np.sin(theta / 30))]
poses = np.array([np.ravel([[0, -100, 0], [0, 50, 0], [2, 0, 0], [0, 0, 2]] @ t.T) for t in turns])
matrices = np.array([np.c_[[[75, 3, 0], [0, 2, 75], [0, 1, 0]] @ t.T, [300, 200, 100]] for t in turns])
np.save('poses.npy', poses), np.save('matrices.npy', matrices), np.save('short.npy', poses[:, :6].T[:, :5])
hdf5('both.h5', {'poses': poses, 'matrices': matrices})
savemat('poses.mat', {'vectors': poses}), savemat('matrices.mat', {'P': matrices.transpose(1, 2, 0)})
open('frames.mha', 'wb').write(b'NDims = 3\nDimSize = 7 5 12\nElementSpacing = 2 3 1\nOffset = -5 6 0\n'
    b'TransformMatrix = 1 0 0 0 -1 0 0 0 1\nElementType = MET_FLOAT\nElementDataFile = LOCAL\n' + views.astype('f4').tobytes())
`)
	frames := vectors.Frames{Detector: geometry.Setup{Columns: 7, Rows: 5}, Views: 12}
	read := func(name string) *geometry.Trajectory {
		poses, err := input.ReadVectors(t.Context(), name, input.Options{}, frames)
		if err != nil || len(poses.Files) != 1 {
			t.Fatalf("%s: got %+v, %v", name, poses, err)
		}
		return poses.Trajectory
	}
	names := words("poses.npy", "matrices.npy", "both.h5:/poses", "both.h5:/matrices", "poses.mat", "matrices.mat:/P")
	for _, name := range words("saved.npy", "saved.csv", "saved.txt") {
		var saved bytes.Buffer
		if err := input.WriteVectors(&saved, name, read("poses.npy")); err != nil || os.WriteFile(name, saved.Bytes(), 0o666) != nil {
			t.Fatal(name, err)
		}
		names = append(names, name)
	}
	for _, name := range names {
		view := read(name).View(0)
		column, row := view.Project(geometry.Vector{0.2, -2.5, 0.1}) // which is magnified twice
		near(t, name, []float64{column, row}, 5, 3)
	}
	_, err := input.ReadVectors(t.Context(), "short.npy", input.Options{}, frames)
	contains(t, []error{err}, "short.npy has the shape 6 x 5", "views x 12")

	scan := open(t, "frames.mha", flags{})
	at := scan.Placement
	near(t, "the frames' place", []float64{scan.PixelSize, scan.Bench.Aspect, at.First[0], at.First[1], at.Column[0], at.Row[1]}, 0.2, 1.5, -0.5, 0.6, 0.2, -0.3)
}
