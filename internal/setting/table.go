package setting

import (
	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/arith/isa"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/recon"
)

const maxThreads = 4096

// How the input is read.
var (
	Axes = add(text[string], Row{
		Group: InputGroup, Name: "axes", Value: "ORDER", Example: "row,angle,column", Joiner: ",",
		Hints: []string{"angle,column", "column,angle", "angle,row,column", "row,angle,column", "angle,column,row", "time,angle,row,column"},
		Help:  "the input's axes, slowest first; by default the file's own, else angle,column or angle,row,column; time makes a series",
	})
	Angles = add(text[string], Row{
		Group: InputGroup, Name: "angles", Value: "START:STOP[:STEP]|FILE", Example: "0:360", IsPath: true,
		Help: "the views' angles: a range that leaves STOP out, one with a STEP that ends at STOP, or a text, CSV or NPY " +
			"file, FILE:COLUMN by name or from 1, or FILE:/dataset; by default the file's own, else 0:180 for a parallel beam",
	})
	Endpoint = add(parseBool, Row{
		Group: InputGroup, Name: "endpoint",
		Help: "the last view is at STOP of --angles",
	})
	AngleUnit = add(orAuto(text[string]), Row{
		Group: InputGroup, Name: "angle-unit", Value: "UNIT", Preset: Auto, Choices: []string{Auto, "deg", "rad"},
		Help: "the angles' unit; auto is the file's own, else told from their span",
	})
	Times = add(text[string], Row{
		Group: InputGroup, Name: "times", Value: "SECONDS|FILE", Example: "0.002", IsPath: true,
		Help: "for a series, the seconds from view to view, or from step to step of an axis of time, or a list of them as for --angles",
	})
	Flats = add(text[string], Row{
		Group: InputGroup, Name: "flats", Value: "FILES", Example: "flat_*.tif", IsPath: true,
		Help: "the images without sample: a file, folder, pattern or FILE:/dataset; by default the scan's own, " +
			"which none ignores",
	})
	Darks = add(text[string], Row{
		Group: InputGroup, Name: "darks", Value: "FILES", Example: "dark_*.tif", IsPath: true,
		Help: "the images without beam, named as the flats are",
	})
	Keys = add(text[string], Row{
		Group: InputGroup, Name: "keys", Value: "FILE", Example: "scan.nxs:/entry/image_key", IsPath: true,
		Help: "NeXus image keys, one per frame: 0 projection, 1 flat, 2 dark, 3 invalid",
	})
	Shape = add(text[string], Row{
		Group: InputGroup, Name: "shape", Value: "LENGTHS", Example: "181,640", Joiner: ",",
		Help: "the shape of a raw input, slowest axis first",
	})
	InputType = add(text[string], Row{
		Group: InputGroup, Name: "input-dtype", Value: "TYPE", Example: "uint16",
		Hints: []string{"uint8", "int8", "uint16", "int16", "uint32", "int32",
			"uint64", "int64", "float16", "float32", "float64"},
		Help: "the sample type of a raw input, such as uint16, float32 or, big-endian, >u2",
	})
)

// What its samples measure, and which of them are used.
var (
	Signal = add(text[string], Row{
		Group: SelectionGroup, Name: "signal", Value: "KIND", Preset: Auto,
		Choices: []string{Auto, "attenuation", "transmission", "counts"}, Searched: true,
		Help: "what the samples measure; auto is counts where there are flats, else told from the air at the " +
			"edges",
	})
	Join = add(parseBool, Row{
		Group: SelectionGroup, Name: "join",
		Help: "the inputs, or the scans in a folder or a file, are overlapping parts of one sample, and make one volume",
	})
	Offsets = add(wordOrPath(Auto), Row{
		Group: SelectionGroup, Name: "offsets", Value: "FILE", Preset: Auto, Hints: []string{Auto}, IsPath: true, Of: Join.Row,
		Help: "for --join, a table with column,row of each part's first pixel; auto is the files' own, refined by the frames",
	})
	FlatModel = add(text[string], Row{
		Group: SelectionGroup, Name: "flat-model", Value: "KIND", Preset: "mean", Choices: []string{"mean", "dynamic"},
		Help: "dynamic gives each view its own flat, from the principal components of the measured ones, for a beam that moves",
	})
	Dose = add(parsePatch, Row{
		Group: SelectionGroup, Name: "dose", Value: "X,Y,WIDTH,HEIGHT", Example: "0,0,20,8", Joiner: ",",
		Help: "a part of the detector that sees only air, to even out the beam with one factor for each frame",
	})
	Air = add(parseSpans, Row{
		Group: SelectionGroup, Name: "air", Value: "COLUMNS", Example: "0:30", Joiner: ",",
		Help: "columns that see only air, such as 0:30 or 0:30,610:640, to even out the beam from view to view",
	})
	Slices = add(parseSpan, Row{
		Group: SelectionGroup, Name: "slices", Value: "RANGE", Example: "100:200",
		Help: "the detector rows, or a free grid's slices, to reconstruct: START:STOP[:STEP] from 0 without STOP, or one index",
	})
	Views = add(parseSpans, Row{
		Group: SelectionGroup, Name: "views", Value: "RANGES", Example: "0:900,905:1800", Joiner: ",",
		Help: "the views to use: a list of ranges and indices",
	})
	Series = add(parseWindows, Row{
		Group: SelectionGroup, Name: "series", Value: "VIEWS[:STRIDE]", Preset: None, Hints: []string{None, Auto}, Joiner: ":",
		Help: "make a time series, with a volume for each window of so many views; auto takes each half turn of a parallel beam, " +
			"and each full turn otherwise",
	})
	Steps = add(parseSpan, Row{
		Group: SelectionGroup, Name: "steps", Value: "RANGE", Example: "10:20", Of: Series.Row,
		Help: "the steps of a series to reconstruct: START:STOP[:STEP] from 0 without STOP, or one index",
	})
	Columns = add(parseSpan, Row{
		Group: SelectionGroup, Name: "columns", Value: "RANGE", Example: "64:1984",
		Help: "the detector columns to use",
	})
	Bin = add(count(recon.MaxColumns), Row{
		Group: SelectionGroup, Name: "bin", Value: "N", Preset: "1",
		Help: "average the attenuation of N x N detector pixels",
	})
)

// The geometry, and the slices that are made.
var (
	Center = add(place("a column such as 295.5"), Row{
		Group: SliceGroup, Name: "center", Value: "COLUMN", Preset: Auto, Hints: []string{Auto, Middle},
		Searched: true,
		Help:     "the file's column on which the rotation axis lies, such as 295.5, or middle; auto searches for it",
	})
	OffsetAxis = add(parseBool, Row{
		Group: SliceGroup, Name: "offset-axis",
		Help: "a full turn with the axis near one edge of the detector: the slice grows to the doubled field of " +
			"view",
	})
	Method = add(text[recon.Method], Row{
		Group: SliceGroup, Name: "method", Value: "NAME", Preset: string(recon.Backprojection),
		Choices: names(recon.Methods()...),
		Help: "filtered backprojection; faster for wide slices, the Fourier method for parallel beams and the hierarchical for others; " +
			"or an iterative method, for few, noisy or missing views",
	})
	Filter = add(text[recon.Filter], Row{
		Group: SliceGroup, Name: "filter", Value: "NAME", Preset: string(recon.Ramp),
		Choices: names(recon.Filters()...),
		Help:    "the filter, from sharp to smooth",
	})
	Cutoff = add(parseFraction, Row{
		Group: SliceGroup, Name: "cutoff", Value: "FRACTION", Preset: "1",
		Help: "where the filter ends, as a fraction of the Nyquist frequency",
	})
	Pad = add(text[recon.Pad], Row{
		Group: SliceGroup, Name: "pad", Value: "KIND", Preset: string(recon.PadEdge),
		Choices: names(recon.PadEdge, recon.PadZero),
		Help:    "what continues a row beyond the detector",
	})
	Mask = add(text[recon.Mask], Row{
		Group: SliceGroup, Name: "mask", Value: "KIND", Preset: string(recon.MaskCircle),
		Choices: names(recon.MaskCircle, recon.MaskNone),
		Help:    "circle sets the corners of a slice to zero",
	})
	Size = add(orAuto(count(recon.MaxSize)), Row{
		Group: SliceGroup, Name: "size", Value: "N", Preset: Auto,
		Help: "the slice's side in its own pixels; auto is the detector's width after --columns and --bin, or the " +
			"field of view of --offset-axis",
	})
	Thickness = add(orAuto(count(recon.MaxSize)), Row{
		Group: SliceGroup, Name: "thickness", Value: "N", Preset: Auto,
		Help: "for a slab-like sample, the slice's height in its own pixels, about the axis; auto is its side",
	})
	ROI = add(parseRegion, Row{
		Group: SliceGroup, Name: "roi", Value: "X,Y,WIDTH,HEIGHT", Example: "256,256,512,512", Joiner: ",",
		Help: "the part of each slice to compute, counted from the whole slice's top left",
	})
	VoxelSize = add(orAuto(parseLength), Row{
		Group: SliceGroup, Name: "voxel-size", Value: "LENGTH", Preset: Auto, Hints: []string{Auto}, JSON: "-",
		Help: "the side of a free grid's cubic voxels, such as 50um; auto is a pixel's width at the axis",
	})
	Height = add(orAuto(count(recon.MaxViews)), Row{
		Group: SliceGroup, Name: "height", Value: "N", Preset: Auto, Hints: []string{Auto},
		Help: "the number of a free grid's slices; auto is what the scan covers",
	})
	Origin = add(parsePoint, Row{
		Group: SliceGroup, Name: "origin", Value: "X,Y,Z", Example: "1.5,0,-2", Joiner: ",", JSON: "origin_mm",
		Help: "the middle of a free grid in mm: to the right, up and towards later slices, from where the central ray meets the axis",
	})
	Planes = add(text[string], Row{
		Group: SliceGroup, Name: "planes", Value: "KIND", Preset: "slices", Choices: []string{"slices", Specimen},
		Help: "the output's images: slices across the axis, or planes parallel to the specimen of a tilt series",
	})
	Flip = add(parseDirections, Row{
		Group: SliceGroup, Name: "flip", Value: "AXES", Preset: Auto, Hints: []string{Auto, None, "x", "y", "z"}, Joiner: ",",
		Help: "reverse any of x,y,z, which are the output's columns, rows and slices, or none; auto reverses nothing, " +
			"and undoes a scanner's known mirror image in the formats that state an orientation",
	})
	Water = add(between(1e-30, 1e30), Row{
		Group: SliceGroup, Name: "water", Value: "VALUE", Example: "0.2",
		Help: "the value that water has without this flag; the output is then in Hounsfield units",
	})
	PixelSize = add(orAuto(parsePixelSize), Row{
		Group: SliceGroup, Name: "pixel-size", Value: "LENGTH", Preset: Auto, Hints: []string{Auto, None},
		JSON: "pixel_size_cm", Joiner: ",",
		Help: "a detector pixel's size, such as 0.65um, or WIDTH,HEIGHT, for values in 1/cm: at the sample, but on the detector " +
			"for fan and cone; auto is the file's own; none gives values per pixel",
	})
	Geometry = add(orAuto(text[recon.Geometry]), Row{
		Group: SliceGroup, Name: "geometry", Value: "BEAM", Preset: Auto,
		Choices: names(Auto, recon.Parallel, recon.Fan, recon.Cone),
		Help: "the beam's shape; auto is cone for a laboratory scanner's file, else parallel; fan and cone need both " +
			"distances, --pixel-size and --angles",
	})
	SourceAxis = add(orAuto(parseLength), Row{
		Group: SliceGroup, Name: "source-axis", Value: "LENGTH", Preset: Auto, JSON: "source_axis_cm",
		Help: "from the source of a fan or cone beam to the rotation axis, such as 400mm; auto is the scanner's " +
			"own",
	})
	SourceDetector = add(orAuto(parseLength), Row{
		Group: SliceGroup, Name: "source-detector", Value: "LENGTH", Preset: Auto, JSON: "source_detector_cm",
		Help: "from that source to the detector, such as 900mm; by default the scanner's own, and auto, if it is given, searches for it",
	})
	CenterRow = add(place("a row such as 1011.5"), Row{
		Group: SliceGroup, Name: "center-row", Value: "ROW", Preset: Auto, Hints: []string{Auto, Middle},
		Help: "the file's row that a cone beam's central ray meets, such as 1011.5, or middle; by default the " +
			"scanner's own, else what the frames clearly show, else the middle; auto, if it is given, searches for it",
	})
	Pitch = add(orAuto(parseTravel), Row{
		Group: SliceGroup, Name: "pitch", Value: "LENGTH", Example: "12mm", JSON: "pitch_cm",
		Help: "a helix's travel in one turn, positive if the beam moves towards later rows as the angle grows, or auto; by default the file's own",
	})
	LaminoAngle = add(orAuto(between(-80, 80)), Row{
		Group: SliceGroup, Name: "lamino-angle", Value: "DEGREES", Example: "30", JSON: "lamino_angle_deg",
		Help: "for laminography, how far the beam leans along the axis, where 0 is ordinary tomography, or auto; by default the file's own",
	})
	Slant = add(orAuto(between(-80, 80)), Row{
		Group: SliceGroup, Name: "slant", Value: "DEGREES", Example: "1.5", JSON: "slant_deg",
		Help: "the detector's turn about the axis's direction, positive if higher columns lie farther from the source, or auto; " +
			"by default the file's own, else what the frames clearly show",
	})
	Tip = add(between(-80, 80), Row{
		Group: SliceGroup, Name: "tip", Value: "DEGREES", Example: "-0.8", JSON: "tip_deg",
		Help: "the detector's turn about its rows, positive if later rows lie farther from the source; by default the file's own",
	})
	StageOffset = add(parseTravel, Row{
		Group: SliceGroup, Name: "stage-offset", Value: "LENGTH", Example: "-25mm", JSON: "stage_offset_cm",
		Help: "how far the stage was moved sideways in a fan or cone beam, towards higher columns; by default the file's own",
	})
	Detector = add(text[string], Row{
		Group: SliceGroup, Name: "detector", Value: "SHAPE", Preset: Flat, Choices: []string{Flat, Curved},
		Help: "curved has its columns on an arc about the source; by default the file's own",
	})
	Vectors = add(parseOptionalPath, Row{
		Group: SliceGroup, Name: "vectors", Value: "FILE", Example: "poses.txt", IsPath: true,
		Help: "a pose for each view, in mm, in place of the angles, distances and center: ASTRA's 12 numbers, a 3 x 4 matrix " +
			"or RTK's XML; the beam is a cone unless --geometry is parallel; none ignores a prepared scan's own",
	})
)

// The iterative methods.
var (
	Iterations = add(orAuto(count(recon.MaxIterations)), Row{
		Group: IterationGroup, Name: "iterations", Value: "N", Preset: Auto,
		Help: "how many there are; auto is the number that best predicts views which are held out of a trial",
	})
	Subsets = add(orAuto(count(recon.MaxViews)), Row{
		Group: IterationGroup, Name: "subsets", Value: "N", Preset: Auto,
		Help: "each iteration of sirt on a cone uses one view in N; auto leaves each subset 12 views and 8 turns",
	})
	Strength = add(orWords(between(0, 1e6), ", or auto", Auto), Row{
		Group: IterationGroup, Name: "strength", Value: "NUMBER", Preset: Auto, Hints: []string{Auto},
		Help: "how much tv flattens, whatever the unit of the data; auto comes from the same trial as --iterations",
	})
	StrengthScale = add(orAuto(between(1e-30, 1e30)), Row{
		Group: IterationGroup, Name: "strength-scale", Value: "ATTENUATION", Preset: Auto,
		Help: "what --strength is a multiple of; auto is the scan's RMS attenuation; fix it to treat several scans alike",
	})
	Blur = add(between(0, 0.25), Row{
		Group: IterationGroup, Name: "blur", Value: "SHARE", Preset: "0.06", Example: "0",
		Help: "how much of each neighbouring column tv mixes into a sample, so that edges do not overshoot",
	})
	Bounds = add(parseBounds, Row{
		Group: IterationGroup, Name: "bounds", Value: "LOW:HIGH", Preset: Auto, Hints: []string{Auto, None}, Joiner: ":",
		Help: "the least and largest value in the output's unit, with either end left out, or none; " +
			"auto is 0: unless the scan shows values below zero",
	})
	Support = add(text[string], Row{
		Group: IterationGroup, Name: "support", Value: "FILE", Example: "mask.png", IsPath: true,
		Help: "an image of the slice's size; the object lies where it is not zero",
	})
	Extent = add(orAuto(count(recon.MaxSize)), Row{
		Group: IterationGroup, Name: "extent", Value: "N", Preset: Auto,
		Help: "the side in pixels of the grid that is solved; auto is wider than the slice if the object is",
	})
	Weights = add(orWords(between(1e-30, 1e30), ", even or auto", Auto, Even), Row{
		Group: IterationGroup, Name: "weights", Value: "ATTENUATION", Preset: Auto, Hints: []string{Auto, Even},
		Help: "the attenuation beyond which a sample's weight falls with its counts, or even; auto is even unless the scan has intensities",
	})
	AirLevel = add(orWords(between(-1e30, 1e30), ", or auto", Auto), Row{
		Group: IterationGroup, Name: "air-level", Value: "ATTENUATION", Preset: Auto, Hints: []string{Auto},
		Help: "what the scan reads where there is no object, which is taken off; auto is the level of the detector's ends if they see air",
	})
)

// The corrections, which are made in the order of their rows.
var (
	Zingers = add(parseZingers, Row{
		Group: CorrectionGroup, Name: "zingers", Value: "THRESHOLD", Preset: None, Hints: []string{None, Auto},
		Help: "remove spots from single frames, flats too: none, auto, or a change of attenuation such as 0.1, " +
			"which is about 10% of the intensity",
	})
	ZingerSize = add(count(correct.MaxZingerSize), Row{
		Group: CorrectionGroup, Name: "zinger-size", Value: "N", Preset: "3", Of: Zingers.Row,
		Help: "the widest spot that --zingers removes, in pixels",
	})
	Phase = add(text[string], Row{
		Group: CorrectionGroup, Name: "phase", Value: "METHOD", Preset: None, Choices: []string{None, "paganin"},
		Help: "single-distance phase retrieval; it needs --delta-beta, the energy, the distance and the pixel " +
			"size",
	})
	DeltaBeta = add(between(1e-3, 1e6), Row{
		Group: CorrectionGroup, Name: "delta-beta", Value: "RATIO", Example: "500", Of: Phase.Row,
		Help: "the material's delta/beta, for --phase; more is smoother",
	})
	Energy = add(orAuto(units.ParseEnergy), Row{
		Group: CorrectionGroup, Name: "energy", Value: "ENERGY", Preset: Auto, Of: Phase.Row, JSON: "energy_kev",
		Help: "the photons' energy, such as 25keV, for --phase; auto is the file's own",
	})
	Distance = add(orAuto(parseLength), Row{
		Group: CorrectionGroup, Name: "propagation-distance", Value: "LENGTH", Preset: Auto, Of: Phase.Row,
		JSON: "propagation_distance_cm",
		Help: "from the sample to the detector, such as 100mm, for --phase; auto is the file's own",
	})
	Shifts = add(wordOrPath(None, Auto, Scanner), Row{
		Group: CorrectionGroup, Name: "shifts", Value: "FILE", Preset: None, Hints: []string{None, Auto, Scanner},
		IsPath: true,
		Help: "undo each view's motion: none, auto, scanner for the scan's own, IMOD's .xf, or a table of column,row " +
			"by which each picture has moved towards higher indices",
	})
	Tilt = add(parseTilt, Row{
		Group: CorrectionGroup, Name: "tilt", Value: "DEGREES", Preset: "0", Hints: []string{Auto}, JSON: "tilt_deg",
		Searched: true,
		Help: "the axis's lean in the detector's plane, or auto; by default the file's own, else what the frames clearly show; positive if its column grows with the row, and " +
			"--center holds at the detector's middle row; beyond 45, frames get quarter turns first",
	})
	Rings = add(parseRings, Row{
		Group: CorrectionGroup, Name: "rings", Value: "METHODS", Preset: None, Joiner: ",",
		Hints: append([]string{None}, names(correct.RingMethods()...)...),
		Help: "remove rings: none, all, sorting, large, dead or wavelet, or several in turn, as in dead,sorting; " +
			"all is the one to try first",
	})
	RingSize = add(parseWindow, Row{
		Group: CorrectionGroup, Name: "ring-size", Value: "N", Preset: "21", Of: Rings.Row, JSON: "-",
		Help: "the width in columns of the median of sorting and all: odd, and over twice a narrow stripe's",
	})
	RingLargeSize = add(parseWindow, Row{
		Group: CorrectionGroup, Name: "ring-large-size", Value: "N", Preset: "61", Of: Rings.Row, JSON: "-",
		Help: "the same for the median of large, dead and all, which finds wide stripes",
	})
	RingSNR = add(between(1, 1e6), Row{
		Group: CorrectionGroup, Name: "ring-snr", Value: "RATIO", Preset: "3", Of: Rings.Row, JSON: "-",
		Help: "how far a large or dead stripe must stand out; lower finds more",
	})
	RingLevel = add(orAuto(count(16)), Row{
		Group: CorrectionGroup, Name: "ring-level", Value: "N", Preset: "4", Hints: []string{Auto}, Of: Rings.Row, JSON: "-",
		Help: "the levels of wavelet, which reaches stripes about 2^N columns wide; auto follows the detector's width",
	})
	RingSigma = add(between(0.01, 32), Row{
		Group: CorrectionGroup, Name: "ring-sigma", Value: "CYCLES", Preset: "1", Of: Rings.Row, JSON: "-",
		Help: "the width of the damping of wavelet, in cycles per scan; more removes stripes that drift, and more " +
			"of the object",
	})
	Hardening = add(parseCurve, Row{
		Group: CorrectionGroup, Name: "hardening", Value: "C2,C3,...", Preset: None, Hints: []string{None, Auto, Scanner},
		Joiner: ",",
		Help: "correct beam hardening: attenuation p becomes p + C2 p^2 + C3 p^3 + ...; or none, scanner for the " +
			"scanner file's own polynomial, or auto for the one that makes one material flat",
	})
	Metal = add(orWords(between(1e-30, 1e30), ", auto or none", None, Auto), Row{
		Group: CorrectionGroup, Name: "metal", Value: "VALUE", Preset: None, Hints: []string{None, Auto},
		Help: "remove the streaks of metal: none, auto, or the value in the output's unit above which a voxel is metal",
	})
)

// What is written.
var (
	Output = add(text[string], Row{
		Group: OutputGroup, Name: "output", Short: "o", Value: "PATH", Example: "slices/", IsPath: true,
		Help: "where the slices go: a .tif, .npy, .raw, .h5, .mrc, .zarr, .nii, .nrrd, .mha or .vgi, a DICOM series if it ends in .dcm/, " +
			"or a folder of TIFFs if it ends in /; {time} makes one for each step of a series",
	})
	Type = add(array.ParseType, Row{
		Group: OutputGroup, Name: "dtype", Value: "TYPE", Preset: "float32",
		Choices: []string{"float32", "uint16", "int16", "uint8"},
		Help:    "the output's sample type; DICOM's default is int16",
	})
	Range = add(orAuto(parseInterval), Row{
		Group: OutputGroup, Name: "range", Value: "LOW:HIGH", Preset: Auto, Joiner: ":",
		Help: "the values that become the least and the largest integer of --dtype; auto holds every voxel, in all scans of a batch",
	})
	Preview = add(text[string], Row{
		Group: OutputGroup, Name: "preview", Value: "FILE.png", Example: "preview.png", IsPath: true,
		Help: "also write a picture of three orthogonal slices with a scale bar",
	})
	Report = add(text[string], Row{
		Group: OutputGroup, Name: "report", Value: "FILE.html", Example: "report.html", IsPath: true,
		Help: "also write a web page with the slices, a sinogram, the histogram, the center's scores, repairs, " +
			"warnings, timings and the command that repeats the run",
	})
	SaveShifts = add(text[string], Row{
		Group: OutputGroup, Name: "save-shifts", Value: "FILE", Example: "shifts.csv", IsPath: true, Of: Shifts.Row,
		Help: "also write the table of shifts that was used, as --shifts reads it",
	})
	SaveVectors = add(text[string], Row{
		Group: OutputGroup, Name: "save-vectors", Value: "FILE", Example: "poses.txt", IsPath: true,
		Help: "also write the poses that were used, as --vectors reads them",
	})
	Overwrite = add(parseBool, Row{
		Group: OutputGroup, Name: "overwrite",
		Help: "replace an existing output, once the new one is complete, or an interrupted run of other settings",
	})
	Resume = add(parseBool, Row{
		Group: OutputGroup, Name: "resume",
		Help: "accept an output that is already finished, and take over from shards; an interrupted run is continued even without it",
	})
	Sync = add(parseBool, Row{
		Group: OutputGroup, Name: "sync",
		Help: "wait until the output is on disk, so that a power cut after the run cannot damage it",
	})
)

// What does the work.
var (
	Backend = add(text[string], Row{
		Group: MachineGroup, Name: "backend", Value: "NAME", Preset: Auto,
		Choices: []string{Auto, "gpu", "cpu", "reference"},
		Help: "what computes; auto is a hardware GPU that passes the self-test, else the CPU; reference is plain " +
			"float64",
	})
	Kernel = add(text[string], Row{
		Group: MachineGroup, Name: "kernel", Value: "NAME", Preset: Auto,
		Choices: append([]string{Auto, "texture", "alu", "hybrid"}, isa.Names()...),
		Help:    "the backprojection kernel; the first three names are the GPU's, the rest the CPU's",
	})
	Device = add(text[string], Row{
		Group: MachineGroup, Name: "device", Value: "LIST", Preset: Auto, Hints: []string{Auto, "all", "cpu"},
		Joiner: ",",
		Help: "the devices that share the work, as tomogl devices names them, such as 0 or 0,1,cpu; all is every " +
			"hardware GPU and the CPU",
	})
	RequireHardware = add(parseBool, Row{
		Group: MachineGroup, Name: "require-hardware",
		Help: "fail unless a hardware GPU does the work",
	})
	Threads = add(orAuto(count(maxThreads)), Row{
		Group: MachineGroup, Name: "threads", Value: "N", Preset: Auto,
		Help: "the processor threads to use; auto is what the machine, container or Slurm job allows",
	})
	Memory = add(orAuto(units.ParseBytes), Row{
		Group: MachineGroup, Name: "memory", Value: "SIZE", Preset: Auto,
		Help: "the most memory to use, such as 4GiB; auto follows what the machine, container or Slurm job allows",
	})
	Scratch = add(text[string], Row{
		Group: MachineGroup, Name: "scratch", Value: "DIR", Example: "/scratch", IsPath: true,
		Help: "where to put an unpacked scan, or corrected frames, that do not fit in memory; by default beside " +
			"the output",
	})
)

// What the user is told.
var (
	Strict = add(parseBool, Row{
		Group: WarningGroup, Name: "strict",
		Help: "end with status 2, and with no finished output, at any warning",
	})
	Accept = add(parseCodes, Row{
		Group: WarningGroup, Name: "accept", Value: "CODES", Example: "repaired,truncated", Joiner: ",",
		Hints: notice.Codes(),
		Help:  "turn the warnings with these codes into notes, and go on where they would stop the run",
	})
	JSON = add(parseBool, Row{
		Group: MessageGroup, Name: "json",
		Help: "print the result as one JSON object",
	})
	Quiet = add(parseBool, Row{
		Group: MessageGroup, Name: "quiet", Short: "q",
		Help: "print no decisions and no progress, only warnings, errors and the result",
	})
)

// How one volume is spread over several machines.
var (
	Shard = add(parseShard, Row{
		Group: ShardGroup, Name: "shard", Value: "I/N", Example: "0/4", Hints: []string{Finish},
		Help: "make only part I, counted from 0, of N parts of a folder or Zarr output; the last to end completes " +
			"it; finish only checks and completes",
	})
	Shards = add(orAuto(count(output.MaxShards)), Row{
		Group: SlurmGroup, Name: "shards", Value: "N", Preset: Auto,
		Help: "the tasks of the job array; auto is 8, or fewer if the output does not divide so far",
	})
	Partition = add(matching(`[\w.,@+-]+`, "a name without spaces"), Row{
		Group: SlurmGroup, Name: "partition", Value: "NAME", Example: "gpu", Joiner: ",",
		Help: "the Slurm partition",
	})
	Account = add(matching(`[\w.@+:-]+`, "a name without spaces"), Row{
		Group: SlurmGroup, Name: "account", Value: "NAME", Example: "beamline",
		Help: "the Slurm account to charge",
	})
	Time = add(matching(`(\d+-)?\d+(:\d+){0,2}`, "minutes, or [DAYS-]HOURS:MINUTES:SECONDS"), Row{
		Group: SlurmGroup, Name: "time", Value: "LIMIT", Example: "0:30:00",
		Help: "each task's time limit, as minutes or [DAYS-]HOURS:MINUTES:SECONDS",
	})
	GPUs = add(matching(`([\w.+-]+:)?\d+`, "a number, perhaps after a type, as in a100:2"), Row{
		Group: SlurmGroup, Name: "gpus", Value: "[TYPE:]N", Example: "1",
		Help: "the GPUs of each task, which uses them all unless --device says otherwise",
	})
	CPUs = add(count(maxThreads), Row{
		Group: SlurmGroup, Name: "cpus", Value: "N", Example: "16",
		Help: "the processors of each task; by default --threads, else the cluster's default, which is often 1",
	})
	JobMemory = add(units.ParseBytes, Row{
		Group: SlurmGroup, Name: "job-memory", Value: "SIZE", Example: "32GiB",
		Help: "the memory of each task; by default what --memory needs, else the cluster's default",
	})
)
