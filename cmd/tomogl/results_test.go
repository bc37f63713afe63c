package main

import (
	"github.com/tomogl/tomogl/internal/measure/axissearch"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
)

// made is what recon printed and wrote.
type made struct {
	Summary
	notice.Messages
	samples []float32
}

// Summary is recon's JSON, as a script would read it.
type Summary struct {
	Decisions
	Corrected
	Residuals               []float64
	Axis                    *axissearch.Axis
	Output, SHA256          string
	Type                    string `json:"dtype"`
	Range                   *[2]float64
	Backend, Device, Kernel string
	Repaired, Clipped       int64
	Blank                   int64 `json:"blank_lines"`
	Resumed                 int
	Shard                   *output.ShardSummary
}

type Decisions struct {
	Input, Signal, Air, Views, Slices, Filter, Unit, Geometry string

	Flats, Darks, Bin, Size int
	Center, Magnification   float64
	CenterRow               *float64 `json:"center_row"`
	OffsetAxis              bool     `json:"offset_axis"`
	VoxelSize               float64  `json:"voxel_size_cm"`
	Shape                   []int
	Corrections
}

type Corrections struct {
	Rings, Zingers, Phase string
	Tilt                  float64 `json:"tilt_deg"`
	Energy                float64 `json:"energy_kev"`
	Distance              float64 `json:"propagation_distance_cm"`
}

type Corrected struct {
	ZingersRemoved int64 `json:"zingers_removed"`
	FlatZingers    int64 `json:"flat_zingers_removed"`
	Stripes        int64 `json:"stripe_columns_repaired"`
	Opaque         int64 `json:"opaque_samples"`
}
