// Package recon plans the filtered backprojection of parallel-beam, fan-beam
// and cone-beam scans that are in memory.
//
// [NewPlan] turns [Settings] into a [Plan]. A [Backend] then makes slices from a
// [Scan], a slab of detector rows at a time. The backends of packages cpu and
// shaders give the same bits as each other, on any machine, however the rows are
// divided into slabs and whichever region is asked for.
//
// In a slice x runs right and y runs up, as in scikit-image and ASTRA, and the
// rotation axis is in the middle.
package recon
