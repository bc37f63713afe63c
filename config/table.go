package config

import (
	"image"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/recon"
)

// The groups of settings. [Bind] takes them in place of their settings' names.
const (
	Input       = "Input"
	Selection   = "Normalisation and selection"
	Slice       = "Reconstruction"
	Corrections = "Corrections"
	Output      = "Output"
	Machine     = "Machine"
	Messages    = "Messages"
)

// setting is one row of the table.
type setting struct {
	group   string
	name    string
	short   string
	value   string // what stands for the value in help; empty for a switch
	preset  string // the default, if it can be written as a value
	example string
	choices []string // all the values that are allowed
	hints   []string // values to offer for completion, where others are allowed too
	isPath  bool
	joiner  string // what joins the items of a list in a config file; empty if it takes none
	help    string
	set     func(*Settings, string) error
}

// into returns the setter that parses a value into a field.
func into[T any](field func(*Settings) *T, parse func(string) (T, error)) func(*Settings, string) error {
	return func(s *Settings, text string) error {
		value, err := parse(text)
		if err == nil {
			*field(s) = value
		}
		return err
	}
}

// orAuto extends a parser, so that "auto" gives the zero value.
func orAuto[T any](parse func(string) (T, error)) func(string) (T, error) {
	return func(text string) (value T, err error) {
		if strings.EqualFold(text, Auto) {
			return value, nil
		}
		return parse(text)
	}
}

func verbatim[T ~string](text string) (T, error) { return T(text), nil }

func text[T ~string](field func(*Settings) *T) func(*Settings, string) error {
	return into(field, verbatim[T])
}

func filterNames() (names []string) {
	for _, filter := range recon.Filters() {
		names = append(names, string(filter))
	}
	return names
}

func parsePixelSize(text string) (float64, error) {
	if strings.EqualFold(text, "none") {
		return -1, nil
	}
	return parseLength(text)
}

// CPUKernels are the values of --kernel that belong to the CPU, on any architecture.
var CPUKernels = []string{"generic", "avx2", "avx512", "neon"}

const maxThreads = 4096

var table = slices.Concat(beforeCorrections, beamSettings, corrections, afterCorrections, clusterSettings)

var beforeCorrections = []setting{
	{group: Input, name: "axes", value: "ORDER", example: "row,angle,column", joiner: ",",
		hints: []string{"angle,column", "column,angle", "angle,row,column", "row,angle,column", "angle,column,row"},
		help:  "the input's axes, slowest first; by default the file's own, else angle,column or angle,row,column",
		set:   text(func(s *Settings) *string { return &s.Axes })},
	{group: Input, name: "angles", value: "START:STOP|FILE", example: "0:360", isPath: true,
		help: "the views' angles: a range that leaves STOP out, or a text, CSV or NPY file, or FILE:/dataset; by default the file's own, else 0:180 for a parallel beam",
		set:  text(func(s *Settings) *string { return &s.Angles })},
	{group: Input, name: "endpoint",
		help: "the last view is at STOP of --angles",
		set:  into(func(s *Settings) *bool { return &s.Endpoint }, parseBool)},
	{group: Input, name: "angle-unit", value: "UNIT", preset: Auto, choices: []string{Auto, "deg", "rad"},
		help: "the angles' unit; auto is the file's own, else told from their span",
		set:  into(func(s *Settings) *string { return &s.AngleUnit }, orAuto(verbatim[string]))},
	{group: Input, name: "flats", value: "FILES", example: "flat_*.tif", isPath: true,
		help: "the images without sample: a file, folder, pattern or FILE:/dataset; by default the scan's own, which none ignores",
		set:  text(func(s *Settings) *string { return &s.Flats })},
	{group: Input, name: "darks", value: "FILES", example: "dark_*.tif", isPath: true,
		help: "the images without beam, named as the flats are",
		set:  text(func(s *Settings) *string { return &s.Darks })},
	{group: Input, name: "keys", value: "FILE", example: "scan.nxs:/entry/image_key", isPath: true,
		help: "NeXus image keys, one per frame: 0 projection, 1 flat, 2 dark, 3 invalid",
		set:  text(func(s *Settings) *string { return &s.Keys })},
	{group: Input, name: "shape", value: "LENGTHS", example: "181,640", joiner: ",",
		help: "the shape of a raw input, slowest axis first",
		set:  text(func(s *Settings) *string { return &s.Shape })},
	{group: Input, name: "input-dtype", value: "TYPE", example: "uint16",
		hints: []string{"uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float16", "float32", "float64"},
		help:  "the sample type of a raw input, such as uint16, float32 or, big-endian, >u2",
		set:   text(func(s *Settings) *string { return &s.InputType })},

	{group: Selection, name: "signal", value: "KIND", preset: Auto, choices: []string{Auto, "attenuation", "transmission", "counts"},
		help: "what the samples measure; auto is counts where there are flats, else told from the air at the edges",
		set:  text(func(s *Settings) *string { return &s.Signal })},
	{group: Selection, name: "air", value: "COLUMNS", example: "0:30", joiner: ",",
		help: "columns that see only air, such as 0:30 or 0:30,610:640, to even out the beam from view to view",
		set:  into(func(s *Settings) *[]Span { return &s.Air }, parseSpans)},
	{group: Selection, name: "slices", value: "RANGE", example: "100:200",
		help: "the detector rows to reconstruct: START:STOP[:STEP] from 0 without STOP, or one index",
		set:  into(func(s *Settings) *Span { return &s.Slices }, parseSpan)},
	{group: Selection, name: "views", value: "RANGES", example: "0:900,905:1800", joiner: ",",
		help: "the views to use: a list of ranges and indices",
		set:  into(func(s *Settings) *[]Span { return &s.Views }, parseSpans)},
	{group: Selection, name: "columns", value: "RANGE", example: "64:1984",
		help: "the detector columns to use",
		set:  into(func(s *Settings) *Span { return &s.Columns }, parseSpan)},
	{group: Selection, name: "bin", value: "N", preset: "1",
		help: "average the attenuation of N x N detector pixels",
		set:  into(func(s *Settings) *int { return &s.Bin }, count(recon.MaxColumns))},

	{group: Slice, name: "center", value: "COLUMN", preset: Auto, hints: []string{Auto, "middle"},
		help: "the file's column on which the rotation axis lies, such as 295.5, or middle; auto searches for it",
		set:  setCenter},
	{group: Slice, name: "offset-axis",
		help: "a full turn with the axis near one edge of the detector: the slice grows to the doubled field of view",
		set:  into(func(s *Settings) *bool { return &s.OffsetAxis }, parseBool)},
	{group: Slice, name: "filter", value: "NAME", preset: string(recon.Ramp), choices: filterNames(),
		help: "the filter, from sharp to smooth",
		set:  text(func(s *Settings) *recon.Filter { return &s.Filter })},
	{group: Slice, name: "cutoff", value: "FRACTION", preset: "1",
		help: "where the filter ends, as a fraction of the Nyquist frequency",
		set:  into(func(s *Settings) *float64 { return &s.Cutoff }, parseFraction)},
	{group: Slice, name: "pad", value: "KIND", preset: string(recon.PadEdge), choices: []string{string(recon.PadEdge), string(recon.PadZero)},
		help: "what continues a row beyond the detector",
		set:  text(func(s *Settings) *recon.Pad { return &s.Pad })},
	{group: Slice, name: "mask", value: "KIND", preset: string(recon.MaskCircle), choices: []string{string(recon.MaskCircle), string(recon.MaskNone)},
		help: "circle sets the corners of a slice to zero",
		set:  text(func(s *Settings) *recon.Mask { return &s.Mask })},
	{group: Slice, name: "size", value: "N", preset: Auto,
		help: "the slice's side in its own pixels; auto is the detector's width after --columns and --bin, or the field of view of --offset-axis",
		set:  into(func(s *Settings) *int { return &s.Size }, orAuto(count(recon.MaxSize)))},
	{group: Slice, name: "roi", value: "X,Y,WIDTH,HEIGHT", example: "256,256,512,512", joiner: ",",
		help: "the part of each slice to compute, counted from the whole slice's top left",
		set:  into(func(s *Settings) *image.Rectangle { return &s.Region }, parseRegion)},
	{group: Slice, name: "pixel-size", value: "LENGTH", preset: Auto, hints: []string{Auto, "none"},
		help: "a detector pixel's size, such as 0.65um, for values in 1/cm: at the sample, but on the detector for fan and cone; auto is the file's own; none gives values per pixel",
		set:  into(func(s *Settings) *float64 { return &s.PixelSize }, orAuto(parsePixelSize))},
}

var afterCorrections = []setting{
	{group: Output, name: "output", short: "o", value: "PATH", example: "slices/", isPath: true,
		help: "where the slices go: a .tif, .npy, .raw, .h5, .mrc or .zarr, or a folder of TIFFs if it ends in /",
		set:  text(func(s *Settings) *string { return &s.Output })},
	{group: Output, name: "dtype", value: "TYPE", preset: "float32", choices: []string{"float32", "uint16", "uint8"},
		help: "the output's sample type",
		set:  into(func(s *Settings) *array.Type { return &s.Type }, array.ParseType)},
	{group: Output, name: "range", value: "LOW:HIGH", preset: Auto, joiner: ":",
		help: "the values that become 0 and the largest integer of --dtype; auto is decided from a few slices",
		set:  into(func(s *Settings) **[2]float64 { return &s.Range }, orAuto(parseRange))},
	{group: Output, name: "preview", value: "FILE.png", example: "preview.png", isPath: true,
		help: "also write a picture of three orthogonal slices with a scale bar",
		set:  text(func(s *Settings) *string { return &s.Preview })},
	{group: Output, name: "report", value: "FILE.html", example: "report.html", isPath: true,
		help: "also write a web page with the slices, a sinogram, the histogram, the center's scores, repairs, warnings, timings and the command that repeats the run",
		set:  text(func(s *Settings) *string { return &s.Report })},
	{group: Output, name: "overwrite",
		help: "replace an existing output, once the new one is complete",
		set:  into(func(s *Settings) *bool { return &s.Overwrite }, parseBool)},
	{group: Output, name: "resume",
		help: "continue an interrupted run from its last whole slab",
		set:  into(func(s *Settings) *bool { return &s.Resume }, parseBool)},
	{group: Output, name: "sync",
		help: "wait until the output is on disk, so that a power cut after the run cannot damage it",
		set:  into(func(s *Settings) *bool { return &s.Sync }, parseBool)},

	{group: Machine, name: "backend", value: "NAME", preset: Auto, choices: []string{Auto, "gpu", "cpu", "reference"},
		help: "what computes; auto is a hardware GPU that passes the self-test, else the CPU; reference is plain float64",
		set:  text(func(s *Settings) *string { return &s.Backend })},
	{group: Machine, name: "kernel", value: "NAME", preset: Auto,
		choices: append([]string{Auto, "texture", "alu", "hybrid"}, CPUKernels...),
		help:    "the backprojection kernel; the first three names are the GPU's, the rest the CPU's",
		set:     text(func(s *Settings) *string { return &s.Kernel })},
	{group: Machine, name: "device", value: "LIST", preset: Auto, hints: []string{Auto, "all", "cpu"}, joiner: ",",
		help: "the devices that share the work, as tomogl devices names them, such as 0 or 0,1,cpu; all is every hardware GPU and the CPU",
		set:  text(func(s *Settings) *string { return &s.Device })},
	{group: Machine, name: "require-hardware",
		help: "fail unless a hardware GPU does the work",
		set:  into(func(s *Settings) *bool { return &s.RequireHardware }, parseBool)},
	{group: Machine, name: "threads", value: "N", preset: Auto,
		help: "the processor threads to use; auto is what the machine, container or Slurm job allows",
		set:  into(func(s *Settings) *int { return &s.Threads }, orAuto(count(maxThreads)))},
	{group: Machine, name: "memory", value: "SIZE", preset: Auto,
		help: "the most memory to use, such as 4GiB; auto follows what the machine, container or Slurm job allows",
		set:  into(func(s *Settings) *int64 { return &s.Memory }, orAuto(parseBytes))},
	{group: Machine, name: "scratch", value: "DIR", example: "/scratch", isPath: true,
		help: "where to put an unpacked scan, or corrected frames, that do not fit in memory; by default beside the output",
		set:  text(func(s *Settings) *string { return &s.Scratch })},

	{group: Messages, name: "json",
		help: "print the result as one JSON object",
		set:  into(func(s *Settings) *bool { return &s.JSON }, parseBool)},
	{group: Messages, name: "quiet", short: "q",
		help: "print no decisions and no progress, only warnings, errors and the result",
		set:  into(func(s *Settings) *bool { return &s.Quiet }, parseBool)},
}
