# Generated from internal/setting/table.go: go test ./cmd/tomogl -run Keywords -update
"""The settings that each function takes as keywords."""

from typing import Literal, TypedDict

from ._types import Path, Source, Value


class Recon(TypedDict, total=False):
    """Those of recon."""

    config: Path | None
    verbose: bool
    axes: Value | None
    endpoint: bool | None
    angle_unit: Literal["auto", "deg", "rad"] | None
    times: Source | None
    keys: Source | None
    shape: Value | None
    input_dtype: Value | None
    signal: Literal["auto", "attenuation", "transmission", "counts"] | None
    join: bool | None
    offsets: Path | None
    flat_model: Literal["mean", "dynamic"] | None
    dose: Value | None
    air: Value | None
    slices: Value | None
    views: Value | None
    series: Value | None
    steps: Value | None
    columns: Value | None
    bin: Value | None
    center: Value | None
    offset_axis: bool | None
    method: Literal["fbp", "fourier", "hierarchical", "sirt", "cgls", "tv"] | None
    filter: Literal["ramp", "shepp-logan", "cosine", "hamming", "hann", "parzen", "none"] | None
    cutoff: Value | None
    pad: Literal["edge", "zero"] | None
    mask: Literal["circle", "none"] | None
    size: Value | None
    thickness: Value | None
    roi: Value | None
    voxel_size: Value | None
    height: Value | None
    origin: Value | None
    planes: Literal["slices", "specimen"] | None
    flip: Value | None
    water: Value | None
    pixel_size: Value | None
    geometry: Literal["auto", "parallel", "fan", "cone"] | None
    source_axis: Value | None
    source_detector: Value | None
    center_row: Value | None
    pitch: Value | None
    lamino_angle: Value | None
    slant: Value | None
    tip: Value | None
    stage_offset: Value | None
    detector: Literal["flat", "curved"] | None
    vectors: Source | None
    iterations: Value | None
    subsets: Value | None
    strength: Value | None
    strength_scale: Value | None
    blur: Value | None
    bounds: Value | None
    support: Source | None
    extent: Value | None
    weights: Value | None
    air_level: Value | None
    zingers: Value | None
    zinger_size: Value | None
    phase: Literal["none", "paganin"] | None
    delta_beta: Value | None
    energy: Value | None
    propagation_distance: Value | None
    shifts: Source | None
    tilt: Value | None
    rings: Value | None
    ring_size: Value | None
    ring_large_size: Value | None
    ring_snr: Value | None
    ring_level: Value | None
    ring_sigma: Value | None
    hardening: Value | None
    metal: Value | None
    dtype: Value | None
    range: Value | None
    preview: Path | None
    report: Path | None
    save_shifts: Path | None
    save_vectors: Path | None
    overwrite: bool | None
    resume: bool | None
    sync: bool | None
    backend: Literal["auto", "gpu", "cpu", "reference"] | None
    kernel: Literal["auto", "texture", "alu", "hybrid", "avx512vnni", "avx512", "avx2", "neon", "generic"] | None
    device: Value | None
    require_hardware: bool | None
    threads: Value | None
    memory: Value | None
    scratch: Path | None
    strict: bool | None
    accept: Value | None
    quiet: bool | None
    shard: Value | None


class Prepare(TypedDict, total=False):
    """Those of prepare."""

    config: Path | None
    verbose: bool
    axes: Value | None
    endpoint: bool | None
    angle_unit: Literal["auto", "deg", "rad"] | None
    times: Source | None
    keys: Source | None
    shape: Value | None
    input_dtype: Value | None
    signal: Literal["auto", "attenuation", "transmission", "counts"] | None
    join: bool | None
    offsets: Path | None
    flat_model: Literal["mean", "dynamic"] | None
    dose: Value | None
    air: Value | None
    slices: Value | None
    views: Value | None
    series: Value | None
    steps: Value | None
    columns: Value | None
    bin: Value | None
    center: Value | None
    offset_axis: bool | None
    pixel_size: Value | None
    geometry: Literal["auto", "parallel", "fan", "cone"] | None
    source_axis: Value | None
    source_detector: Value | None
    center_row: Value | None
    pitch: Value | None
    lamino_angle: Value | None
    slant: Value | None
    tip: Value | None
    stage_offset: Value | None
    detector: Literal["flat", "curved"] | None
    vectors: Source | None
    zingers: Value | None
    zinger_size: Value | None
    phase: Literal["none", "paganin"] | None
    delta_beta: Value | None
    energy: Value | None
    propagation_distance: Value | None
    shifts: Source | None
    tilt: Value | None
    rings: Value | None
    ring_size: Value | None
    ring_large_size: Value | None
    ring_snr: Value | None
    ring_level: Value | None
    ring_sigma: Value | None
    hardening: Value | None
    save_shifts: Path | None
    save_vectors: Path | None
    overwrite: bool | None
    sync: bool | None
    threads: Value | None
    memory: Value | None
    scratch: Path | None
    strict: bool | None
    accept: Value | None
    quiet: bool | None


class Project(TypedDict, total=False):
    """Those of project."""

    config: Path | None
    verbose: bool
    endpoint: bool | None
    angle_unit: Literal["auto", "deg", "rad"] | None
    shape: Value | None
    input_dtype: Value | None
    center: Value | None
    voxel_size: Value | None
    height: Value | None
    origin: Value | None
    water: Value | None
    pixel_size: Value | None
    geometry: Literal["auto", "parallel", "fan", "cone"] | None
    source_axis: Value | None
    source_detector: Value | None
    center_row: Value | None
    pitch: Value | None
    lamino_angle: Value | None
    slant: Value | None
    tip: Value | None
    stage_offset: Value | None
    detector: Literal["flat", "curved"] | None
    vectors: Source | None
    tilt: Value | None
    overwrite: bool | None
    sync: bool | None
    backend: Literal["auto", "gpu", "cpu", "reference"] | None
    kernel: Literal["auto", "texture", "alu", "hybrid", "avx512vnni", "avx512", "avx2", "neon", "generic"] | None
    device: Value | None
    require_hardware: bool | None
    threads: Value | None
    memory: Value | None
    scratch: Path | None
    strict: bool | None
    accept: Value | None
    quiet: bool | None


class Center(TypedDict, total=False):
    """Those of center."""

    config: Path | None
    verbose: bool
    axes: Value | None
    endpoint: bool | None
    angle_unit: Literal["auto", "deg", "rad"] | None
    times: Source | None
    keys: Source | None
    shape: Value | None
    input_dtype: Value | None
    signal: Literal["auto", "attenuation", "transmission", "counts"] | None
    join: bool | None
    offsets: Path | None
    flat_model: Literal["mean", "dynamic"] | None
    dose: Value | None
    air: Value | None
    slices: Value | None
    views: Value | None
    series: Value | None
    steps: Value | None
    columns: Value | None
    bin: Value | None
    offset_axis: bool | None
    method: Literal["fbp", "fourier", "hierarchical", "sirt", "cgls", "tv"] | None
    filter: Literal["ramp", "shepp-logan", "cosine", "hamming", "hann", "parzen", "none"] | None
    cutoff: Value | None
    pad: Literal["edge", "zero"] | None
    mask: Literal["circle", "none"] | None
    size: Value | None
    thickness: Value | None
    roi: Value | None
    voxel_size: Value | None
    height: Value | None
    origin: Value | None
    water: Value | None
    pixel_size: Value | None
    geometry: Literal["auto", "parallel", "fan", "cone"] | None
    source_axis: Value | None
    source_detector: Value | None
    center_row: Value | None
    pitch: Value | None
    lamino_angle: Value | None
    slant: Value | None
    tip: Value | None
    stage_offset: Value | None
    detector: Literal["flat", "curved"] | None
    vectors: Source | None
    iterations: Value | None
    subsets: Value | None
    strength: Value | None
    strength_scale: Value | None
    blur: Value | None
    bounds: Value | None
    support: Source | None
    extent: Value | None
    weights: Value | None
    air_level: Value | None
    zingers: Value | None
    zinger_size: Value | None
    phase: Literal["none", "paganin"] | None
    delta_beta: Value | None
    energy: Value | None
    propagation_distance: Value | None
    shifts: Source | None
    tilt: Value | None
    rings: Value | None
    ring_size: Value | None
    ring_large_size: Value | None
    ring_snr: Value | None
    ring_level: Value | None
    ring_sigma: Value | None
    hardening: Value | None
    metal: Value | None
    overwrite: bool | None
    backend: Literal["auto", "gpu", "cpu", "reference"] | None
    kernel: Literal["auto", "texture", "alu", "hybrid", "avx512vnni", "avx512", "avx2", "neon", "generic"] | None
    device: Value | None
    require_hardware: bool | None
    threads: Value | None
    memory: Value | None
    scratch: Path | None
    strict: bool | None
    accept: Value | None
    quiet: bool | None


class Info(TypedDict, total=False):
    """Those of info."""

    config: Path | None
    verbose: bool
    axes: Value | None
    endpoint: bool | None
    angle_unit: Literal["auto", "deg", "rad"] | None
    times: Source | None
    keys: Source | None
    shape: Value | None
    input_dtype: Value | None
    signal: Literal["auto", "attenuation", "transmission", "counts"] | None
    join: bool | None
    offsets: Path | None
    flat_model: Literal["mean", "dynamic"] | None
    dose: Value | None
    air: Value | None
    slices: Value | None
    views: Value | None
    series: Value | None
    steps: Value | None
    columns: Value | None
    bin: Value | None
    center: Value | None
    offset_axis: bool | None
    method: Literal["fbp", "fourier", "hierarchical", "sirt", "cgls", "tv"] | None
    filter: Literal["ramp", "shepp-logan", "cosine", "hamming", "hann", "parzen", "none"] | None
    cutoff: Value | None
    pad: Literal["edge", "zero"] | None
    mask: Literal["circle", "none"] | None
    size: Value | None
    thickness: Value | None
    roi: Value | None
    voxel_size: Value | None
    height: Value | None
    origin: Value | None
    planes: Literal["slices", "specimen"] | None
    flip: Value | None
    water: Value | None
    pixel_size: Value | None
    geometry: Literal["auto", "parallel", "fan", "cone"] | None
    source_axis: Value | None
    source_detector: Value | None
    center_row: Value | None
    pitch: Value | None
    lamino_angle: Value | None
    slant: Value | None
    tip: Value | None
    stage_offset: Value | None
    detector: Literal["flat", "curved"] | None
    vectors: Source | None
    iterations: Value | None
    subsets: Value | None
    strength: Value | None
    strength_scale: Value | None
    blur: Value | None
    bounds: Value | None
    support: Source | None
    extent: Value | None
    weights: Value | None
    air_level: Value | None
    zingers: Value | None
    zinger_size: Value | None
    phase: Literal["none", "paganin"] | None
    delta_beta: Value | None
    energy: Value | None
    propagation_distance: Value | None
    shifts: Source | None
    tilt: Value | None
    rings: Value | None
    ring_size: Value | None
    ring_large_size: Value | None
    ring_snr: Value | None
    ring_level: Value | None
    ring_sigma: Value | None
    hardening: Value | None
    metal: Value | None
    dtype: Value | None
    threads: Value | None
    memory: Value | None
    strict: bool | None
    accept: Value | None
    quiet: bool | None


class Compare(TypedDict, total=False):
    """Those of compare."""

    config: Path | None
    verbose: bool
    axes: Value | None
    endpoint: bool | None
    angle_unit: Literal["auto", "deg", "rad"] | None
    times: Source | None
    keys: Source | None
    shape: Value | None
    input_dtype: Value | None
    signal: Literal["auto", "attenuation", "transmission", "counts"] | None
    join: bool | None
    offsets: Path | None
    flat_model: Literal["mean", "dynamic"] | None
    dose: Value | None
    air: Value | None
    slices: Value | None
    views: Value | None
    series: Value | None
    steps: Value | None
    columns: Value | None
    bin: Value | None
    center: Value | None
    offset_axis: bool | None
    method: Literal["fbp", "fourier", "hierarchical", "sirt", "cgls", "tv"] | None
    filter: Literal["ramp", "shepp-logan", "cosine", "hamming", "hann", "parzen", "none"] | None
    cutoff: Value | None
    pad: Literal["edge", "zero"] | None
    mask: Literal["circle", "none"] | None
    size: Value | None
    thickness: Value | None
    roi: Value | None
    voxel_size: Value | None
    height: Value | None
    origin: Value | None
    planes: Literal["slices", "specimen"] | None
    flip: Value | None
    water: Value | None
    pixel_size: Value | None
    geometry: Literal["auto", "parallel", "fan", "cone"] | None
    source_axis: Value | None
    source_detector: Value | None
    center_row: Value | None
    pitch: Value | None
    lamino_angle: Value | None
    slant: Value | None
    tip: Value | None
    stage_offset: Value | None
    detector: Literal["flat", "curved"] | None
    vectors: Source | None
    iterations: Value | None
    subsets: Value | None
    strength: Value | None
    strength_scale: Value | None
    blur: Value | None
    bounds: Value | None
    support: Source | None
    extent: Value | None
    weights: Value | None
    air_level: Value | None
    zingers: Value | None
    zinger_size: Value | None
    phase: Literal["none", "paganin"] | None
    delta_beta: Value | None
    energy: Value | None
    propagation_distance: Value | None
    shifts: Source | None
    tilt: Value | None
    rings: Value | None
    ring_size: Value | None
    ring_large_size: Value | None
    ring_snr: Value | None
    ring_level: Value | None
    ring_sigma: Value | None
    hardening: Value | None
    metal: Value | None
    overwrite: bool | None
    backend: Literal["auto", "gpu", "cpu", "reference"] | None
    kernel: Literal["auto", "texture", "alu", "hybrid", "avx512vnni", "avx512", "avx2", "neon", "generic"] | None
    device: Value | None
    require_hardware: bool | None
    threads: Value | None
    memory: Value | None
    scratch: Path | None
    strict: bool | None
    accept: Value | None
    quiet: bool | None


# For each keyword: its default, what joins a list, its usual values, its meaning, whether it is a switch.
TABLE: dict[str, tuple[str, str, list[str], str, bool]] = {
    "axes": ("", ",", ["angle,column", "column,angle", "angle,row,column", "row,angle,column", "angle,column,row", "time,angle,row,column"], "the input's axes, slowest first; by default the file's own, else angle,column or angle,row,column; time makes a series", False),
    "angles": ("", "", [], "the views' angles: a range that leaves STOP out, one with a STEP that ends at STOP, or a text, CSV or NPY file, FILE:COLUMN by name or from 1, or FILE:/dataset; by default the file's own, else 0:180 for a parallel beam", False),
    "endpoint": ("", "", [], "the last view is at STOP of --angles", True),
    "angle_unit": ("auto", "", ["auto", "deg", "rad"], "the angles' unit; auto is the file's own, else told from their span (auto, deg, rad)", False),
    "times": ("", "", [], "for a series, the seconds from view to view, or from step to step of an axis of time, or a list of them as for --angles", False),
    "flats": ("", "", [], "the images without sample: a file, folder, pattern or FILE:/dataset; by default the scan's own, which none ignores", False),
    "darks": ("", "", [], "the images without beam, named as the flats are", False),
    "keys": ("", "", [], "NeXus image keys, one per frame: 0 projection, 1 flat, 2 dark, 3 invalid", False),
    "shape": ("", ",", [], "the shape of a raw input, slowest axis first", False),
    "input_dtype": ("", "", ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float16", "float32", "float64"], "the sample type of a raw input, such as uint16, float32 or, big-endian, >u2", False),
    "signal": ("auto", "", ["auto", "attenuation", "transmission", "counts"], "what the samples measure; auto is counts where there are flats, else told from the air at the edges (auto, attenuation, transmission, counts)", False),
    "join": ("", "", [], "the inputs, or the scans in a folder or a file, are overlapping parts of one sample, and make one volume", True),
    "offsets": ("auto", "", ["auto"], "for --join, a table with column,row of each part's first pixel; auto is the files' own, refined by the frames", False),
    "flat_model": ("mean", "", ["mean", "dynamic"], "dynamic gives each view its own flat, from the principal components of the measured ones, for a beam that moves (mean, dynamic)", False),
    "dose": ("", ",", [], "a part of the detector that sees only air, to even out the beam with one factor for each frame", False),
    "air": ("", ",", [], "columns that see only air, such as 0:30 or 0:30,610:640, to even out the beam from view to view", False),
    "slices": ("", "", [], "the detector rows, or a free grid's slices, to reconstruct: START:STOP[:STEP] from 0 without STOP, or one index", False),
    "views": ("", ",", [], "the views to use: a list of ranges and indices", False),
    "series": ("none", ":", ["none", "auto"], "make a time series, with a volume for each window of so many views; auto takes each half turn of a parallel beam, and each full turn otherwise", False),
    "steps": ("", "", [], "the steps of a series to reconstruct: START:STOP[:STEP] from 0 without STOP, or one index", False),
    "columns": ("", "", [], "the detector columns to use", False),
    "bin": ("1", "", [], "average the attenuation of N x N detector pixels", False),
    "center": ("auto", "", ["auto", "middle"], "the file's column on which the rotation axis lies, such as 295.5, or middle; auto searches for it", False),
    "offset_axis": ("", "", [], "a full turn with the axis near one edge of the detector: the slice grows to the doubled field of view", True),
    "method": ("fbp", "", ["fbp", "fourier", "hierarchical", "sirt", "cgls", "tv"], "filtered backprojection; faster for wide slices, the Fourier method for parallel beams and the hierarchical for others; or an iterative method, for few, noisy or missing views (fbp, fourier, hierarchical, sirt, cgls, tv)", False),
    "filter": ("ramp", "", ["ramp", "shepp-logan", "cosine", "hamming", "hann", "parzen", "none"], "the filter, from sharp to smooth (ramp, shepp-logan, cosine, hamming, hann, parzen, none)", False),
    "cutoff": ("1", "", [], "where the filter ends, as a fraction of the Nyquist frequency", False),
    "pad": ("edge", "", ["edge", "zero"], "what continues a row beyond the detector (edge, zero)", False),
    "mask": ("circle", "", ["circle", "none"], "circle sets the corners of a slice to zero (circle, none)", False),
    "size": ("auto", "", [], "the slice's side in its own pixels; auto is the detector's width after --columns and --bin, or the field of view of --offset-axis", False),
    "thickness": ("auto", "", [], "for a slab-like sample, the slice's height in its own pixels, about the axis; auto is its side", False),
    "roi": ("", ",", [], "the part of each slice to compute, counted from the whole slice's top left", False),
    "voxel_size": ("auto", "", ["auto"], "the side of a free grid's cubic voxels, such as 50um; auto is a pixel's width at the axis", False),
    "height": ("auto", "", ["auto"], "the number of a free grid's slices; auto is what the scan covers", False),
    "origin": ("", ",", [], "the middle of a free grid in mm: to the right, up and towards later slices, from where the central ray meets the axis", False),
    "planes": ("slices", "", ["slices", "specimen"], "the output's images: slices across the axis, or planes parallel to the specimen of a tilt series (slices, specimen)", False),
    "flip": ("auto", ",", ["auto", "none", "x", "y", "z"], "reverse any of x,y,z, which are the output's columns, rows and slices, or none; auto reverses nothing, and undoes a scanner's known mirror image in the formats that state an orientation", False),
    "water": ("", "", [], "the value that water has without this flag; the output is then in Hounsfield units", False),
    "pixel_size": ("auto", ",", ["auto", "none"], "a detector pixel's size, such as 0.65um, or WIDTH,HEIGHT, for values in 1/cm: at the sample, but on the detector for fan and cone; auto is the file's own; none gives values per pixel", False),
    "geometry": ("auto", "", ["auto", "parallel", "fan", "cone"], "the beam's shape; auto is cone for a laboratory scanner's file, else parallel; fan and cone need both distances, --pixel-size and --angles (auto, parallel, fan, cone)", False),
    "source_axis": ("auto", "", [], "from the source of a fan or cone beam to the rotation axis, such as 400mm; auto is the scanner's own", False),
    "source_detector": ("auto", "", [], "from that source to the detector, such as 900mm; by default the scanner's own, and auto, if it is given, searches for it", False),
    "center_row": ("auto", "", ["auto", "middle"], "the file's row that a cone beam's central ray meets, such as 1011.5, or middle; by default the scanner's own, else what the frames clearly show, else the middle; auto, if it is given, searches for it", False),
    "pitch": ("", "", [], "a helix's travel in one turn, positive if the beam moves towards later rows as the angle grows, or auto; by default the file's own", False),
    "lamino_angle": ("", "", [], "for laminography, how far the beam leans along the axis, where 0 is ordinary tomography, or auto; by default the file's own", False),
    "slant": ("", "", [], "the detector's turn about the axis's direction, positive if higher columns lie farther from the source, or auto; by default the file's own, else what the frames clearly show", False),
    "tip": ("", "", [], "the detector's turn about its rows, positive if later rows lie farther from the source; by default the file's own", False),
    "stage_offset": ("", "", [], "how far the stage was moved sideways in a fan or cone beam, towards higher columns; by default the file's own", False),
    "detector": ("flat", "", ["flat", "curved"], "curved has its columns on an arc about the source; by default the file's own (flat, curved)", False),
    "vectors": ("", "", [], "a pose for each view, in mm, in place of the angles, distances and center: ASTRA's 12 numbers, a 3 x 4 matrix or RTK's XML; the beam is a cone unless --geometry is parallel; none ignores a prepared scan's own", False),
    "iterations": ("auto", "", [], "how many there are; auto is the number that best predicts views which are held out of a trial", False),
    "subsets": ("auto", "", [], "each iteration of sirt on a cone uses one view in N; auto leaves each subset 12 views and 8 turns", False),
    "strength": ("auto", "", ["auto"], "how much tv flattens, whatever the unit of the data; auto comes from the same trial as --iterations", False),
    "strength_scale": ("auto", "", [], "what --strength is a multiple of; auto is the scan's RMS attenuation; fix it to treat several scans alike", False),
    "blur": ("0.06", "", [], "how much of each neighbouring column tv mixes into a sample, so that edges do not overshoot", False),
    "bounds": ("auto", ":", ["auto", "none"], "the least and largest value in the output's unit, with either end left out, or none; auto is 0: unless the scan shows values below zero", False),
    "support": ("", "", [], "an image of the slice's size; the object lies where it is not zero", False),
    "extent": ("auto", "", [], "the side in pixels of the grid that is solved; auto is wider than the slice if the object is", False),
    "weights": ("auto", "", ["auto", "even"], "the attenuation beyond which a sample's weight falls with its counts, or even; auto is even unless the scan has intensities", False),
    "air_level": ("auto", "", ["auto"], "what the scan reads where there is no object, which is taken off; auto is the level of the detector's ends if they see air", False),
    "zingers": ("none", "", ["none", "auto"], "remove spots from single frames, flats too: none, auto, or a change of attenuation such as 0.1, which is about 10% of the intensity", False),
    "zinger_size": ("3", "", [], "the widest spot that --zingers removes, in pixels", False),
    "phase": ("none", "", ["none", "paganin"], "single-distance phase retrieval; it needs --delta-beta, the energy, the distance and the pixel size (none, paganin)", False),
    "delta_beta": ("", "", [], "the material's delta/beta, for --phase; more is smoother", False),
    "energy": ("auto", "", [], "the photons' energy, such as 25keV, for --phase; auto is the file's own", False),
    "propagation_distance": ("auto", "", [], "from the sample to the detector, such as 100mm, for --phase; auto is the file's own", False),
    "shifts": ("none", "", ["none", "auto", "scanner"], "undo each view's motion: none, auto, scanner for the scan's own, IMOD's .xf, or a table of column,row by which each picture has moved towards higher indices", False),
    "tilt": ("0", "", ["auto"], "the axis's lean in the detector's plane, or auto; by default the file's own, else what the frames clearly show; positive if its column grows with the row, and --center holds at the detector's middle row; beyond 45, frames get quarter turns first", False),
    "rings": ("none", ",", ["none", "all", "sorting", "large", "dead", "wavelet"], "remove rings: none, all, sorting, large, dead or wavelet, or several in turn, as in dead,sorting; all is the one to try first", False),
    "ring_size": ("21", "", [], "the width in columns of the median of sorting and all: odd, and over twice a narrow stripe's", False),
    "ring_large_size": ("61", "", [], "the same for the median of large, dead and all, which finds wide stripes", False),
    "ring_snr": ("3", "", [], "how far a large or dead stripe must stand out; lower finds more", False),
    "ring_level": ("4", "", ["auto"], "the levels of wavelet, which reaches stripes about 2^N columns wide; auto follows the detector's width", False),
    "ring_sigma": ("1", "", [], "the width of the damping of wavelet, in cycles per scan; more removes stripes that drift, and more of the object", False),
    "hardening": ("none", ",", ["none", "auto", "scanner"], "correct beam hardening: attenuation p becomes p + C2 p^2 + C3 p^3 + ...; or none, scanner for the scanner file's own polynomial, or auto for the one that makes one material flat", False),
    "metal": ("none", "", ["none", "auto"], "remove the streaks of metal: none, auto, or the value in the output's unit above which a voxel is metal", False),
    "output": ("", "", [], "where the slices go: a .tif, .npy, .raw, .h5, .mrc, .zarr, .nii, .nrrd, .mha or .vgi, a DICOM series if it ends in .dcm/, or a folder of TIFFs if it ends in /; {time} makes one for each step of a series", False),
    "dtype": ("float32", "", ["float32", "uint16", "int16", "uint8"], "the output's sample type; DICOM's default is int16 (float32, uint16, int16, uint8)", False),
    "range": ("auto", ":", [], "the values that become the least and the largest integer of --dtype; auto holds every voxel, in all scans of a batch", False),
    "preview": ("", "", [], "also write a picture of three orthogonal slices with a scale bar", False),
    "report": ("", "", [], "also write a web page with the slices, a sinogram, the histogram, the center's scores, repairs, warnings, timings and the command that repeats the run", False),
    "save_shifts": ("", "", [], "also write the table of shifts that was used, as --shifts reads it", False),
    "save_vectors": ("", "", [], "also write the poses that were used, as --vectors reads them", False),
    "overwrite": ("", "", [], "replace an existing output, once the new one is complete, or an interrupted run of other settings", True),
    "resume": ("", "", [], "accept an output that is already finished, and take over from shards; an interrupted run is continued even without it", True),
    "sync": ("", "", [], "wait until the output is on disk, so that a power cut after the run cannot damage it", True),
    "backend": ("auto", "", ["auto", "gpu", "cpu", "reference"], "what computes; auto is a hardware GPU that passes the self-test, else the CPU; reference is plain float64 (auto, gpu, cpu, reference)", False),
    "kernel": ("auto", "", ["auto", "texture", "alu", "hybrid", "avx512vnni", "avx512", "avx2", "neon", "generic"], "the backprojection kernel; the first three names are the GPU's, the rest the CPU's (auto, texture, alu, hybrid, avx512vnni, avx512, avx2, neon, generic)", False),
    "device": ("auto", ",", ["auto", "all", "cpu"], "the devices that share the work, as tomogl devices names them, such as 0 or 0,1,cpu; all is every hardware GPU and the CPU", False),
    "require_hardware": ("", "", [], "fail unless a hardware GPU does the work", True),
    "threads": ("auto", "", [], "the processor threads to use; auto is what the machine, container or Slurm job allows", False),
    "memory": ("auto", "", [], "the most memory to use, such as 4GiB; auto follows what the machine, container or Slurm job allows", False),
    "scratch": ("", "", [], "where to put an unpacked scan, or corrected frames, that do not fit in memory; by default beside the output", False),
    "strict": ("", "", [], "end with status 2, and with no finished output, at any warning", True),
    "accept": ("", ",", ["incomplete-input", "unmapped-pixels", "files-left-out", "frame-order", "frame-gap", "no-image-keys", "unused-data", "field-axes", "uncalibrated", "not-applied", "no-flats", "angle-unit", "angle-list", "angle-span", "wrong-span", "direction", "doubtful-direction", "missing-angles", "one-view", "axes", "doubtful-axes", "geometry", "calibration", "unlike-turns", "doubtful-turns", "center-row", "doubtful-center", "no-center", "scanner-center", "offset-axis", "seam", "offsets", "tilt", "signal", "air-level", "truncated", "dark-borders", "saturated-flat", "unlike-fields", "mixed-fields", "moving-flats", "dim-views", "foreign-views", "repeated-views", "opposite-views", "saturated", "repaired", "blank-lines", "many-zingers", "dose", "motion", "hardening", "phase-length", "opaque", "misfit", "clipped", "unused-setting", "inexact-kernel", "device-lost", "no-gpu-compared", "unscaled", "report", "unfinished"], "turn the warnings with these codes into notes, and go on where they would stop the run", False),
    "json": ("", "", [], "print the result as one JSON object", True),
    "quiet": ("", "", [], "print no decisions and no progress, only warnings, errors and the result", True),
    "shard": ("", "", ["finish"], "make only part I, counted from 0, of N parts of a folder or Zarr output; the last to end completes it; finish only checks and completes", False),
}
