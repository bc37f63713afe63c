// Package axis finds the column of the detector on which a scan's rotation axis
// is projected, and how the axis leans.
//
// Two views half a turn apart are mirror images about that column. [Find]
// compares such views where the scan has them. A half turn has none, but joined
// to its own mirror image it must run on smoothly, which is the criterion of Vo,
// Drakopoulos, Atwood and Reinhard, "Reliable method for calculating the center
// of rotation in parallel-beam tomography", Optics Express 22, 19078 (2014).
//
// Angles may be uneven and in any order, the object may be wider than the
// detector, and the axis may lie anywhere on it. A result has the same bits on
// every architecture and with any number of threads.
package axis
