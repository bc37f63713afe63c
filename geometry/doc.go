// Package geometry says where a scan's rays run and where a volume's voxels lie.
//
// A [Trajectory] is a detector with a [Pose] for each view. [New] makes a circle, a helix or a laminography scan
// from the settings of a bench, and [FromVectors] and [FromMatrices] take any poses. A [Grid] is a volume's voxels.
//
// At the angle a, the detector's columns run along U = (cos a, sin a, 0), the beam along B = (-sin a, cos a, 0) and
// the rows along V = (0, 0, 1). A point source is at -SourceAxis * B. Lengths are in any one unit, and angles in
// radians. Every result has the same bits on every architecture.
package geometry
