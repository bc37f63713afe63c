# Settings for tomogl: pass this file as --config FILE.
# Remove the # before a setting to use it. TOMOGL_* variables and flags beat this file.

## Input

# the input's axes, slowest first; by default the file's own, else angle,column or
# angle,row,column
#axes: "row,angle,column"

# the views' angles: a range that leaves STOP out, or a text, CSV or NPY file, or
# FILE:/dataset; by default the file's own, else 0:180 for a parallel beam
#angles: "0:360"

# the last view is at STOP of --angles
#endpoint: false

# the angles' unit; auto is the file's own, else told from their span (auto, deg, rad)
#angle-unit: "auto"

# the images without sample: a file, folder, pattern or FILE:/dataset; by default the
# scan's own, which none ignores
#flats: "flat_*.tif"

# the images without beam, named as the flats are
#darks: "dark_*.tif"

# NeXus image keys, one per frame: 0 projection, 1 flat, 2 dark, 3 invalid
#keys: "scan.nxs:/entry/image_key"

# the shape of a raw input, slowest axis first
#shape: "181,640"

# the sample type of a raw input, such as uint16, float32 or, big-endian, >u2
#input-dtype: "uint16"

## Normalisation and selection

# what the samples measure; auto is counts where there are flats, else told from the air
# at the edges (auto, attenuation, transmission, counts)
#signal: "auto"

# columns that see only air, such as 0:30 or 0:30,610:640, to even out the beam from
# view to view
#air: "0:30"

# the detector rows to reconstruct: START:STOP[:STEP] from 0 without STOP, or one index
#slices: "100:200"

# the views to use: a list of ranges and indices
#views: "0:900,905:1800"

# the detector columns to use
#columns: "64:1984"

# average the attenuation of N x N detector pixels
#bin: "1"

## Reconstruction

# the file's column on which the rotation axis lies, such as 295.5, or middle; auto
# searches for it
#center: "auto"

# a full turn with the axis near one edge of the detector: the slice grows to the
# doubled field of view
#offset-axis: false

# the filter, from sharp to smooth (ramp, shepp-logan, cosine, hamming, hann, parzen,
# none)
#filter: "ramp"

# where the filter ends, as a fraction of the Nyquist frequency
#cutoff: "1"

# what continues a row beyond the detector (edge, zero)
#pad: "edge"

# circle sets the corners of a slice to zero (circle, none)
#mask: "circle"

# the slice's side in its own pixels; auto is the detector's width after --columns and
# --bin, or the field of view of --offset-axis
#size: "auto"

# the part of each slice to compute, counted from the whole slice's top left
#roi: "256,256,512,512"

# a detector pixel's size, such as 0.65um, for values in 1/cm: at the sample, but on the
# detector for fan and cone; auto is the file's own; none gives values per pixel
#pixel-size: "auto"

# the beam's shape; auto is cone for a Nikon or SkyScan file, else parallel; fan and
# cone need both distances, --pixel-size and --angles (auto, parallel, fan, cone)
#geometry: "auto"

# from the source of a fan or cone beam to the rotation axis, such as 400mm; auto is the
# scanner's own
#source-axis: "auto"

# from that source to the detector, such as 900mm; auto is the scanner's own
#source-detector: "auto"

# the file's row that a cone beam's central ray meets, such as 1011.5, or middle; auto
# is the scanner's own, else the middle
#center-row: "auto"

## Corrections

# remove rings; all is the one to try first (none, all, sorting, large, dead, wavelet)
#rings: "none"

# the width in columns of the median of sorting and all: odd, and over twice a narrow
# stripe's
#ring-size: "21"

# the same for the median of large, dead and all, which finds wide stripes
#ring-large-size: "61"

# how far a large or dead stripe must stand out; lower finds more
#ring-snr: "3"

# the levels of wavelet, which reaches stripes about 2^N columns wide
#ring-level: "4"

# the width of the damping of wavelet, in cycles per scan; more removes stripes that
# drift, and more of the object
#ring-sigma: "1"

# remove spots from single frames, flats too: none, auto, or a change of attenuation
# such as 0.1, which is about 10% of the intensity
#zingers: "none"

# single-distance phase retrieval; it needs --delta-beta, the energy, the distance and
# the pixel size (none, paganin)
#phase: "none"

# the material's delta/beta, for --phase; more is smoother
#delta-beta: "500"

# the photons' energy, such as 25keV, for --phase; auto is the file's own
#energy: "auto"

# from the sample to the detector, such as 100mm, for --phase; auto is the file's own
#propagation-distance: "auto"

# the axis's lean in the detector's plane, or auto; positive if its column grows with
# the row, and --center holds at the detector's middle row
#tilt: "0"

## Output

# where the slices go: a .tif, .npy, .raw, .h5, .mrc or .zarr, or a folder of TIFFs if
# it ends in /
#output: "slices/"

# the output's sample type (float32, uint16, uint8)
#dtype: "float32"

# the values that become 0 and the largest integer of --dtype; auto is decided from a
# few slices
#range: "auto"

# also write a picture of three orthogonal slices with a scale bar
#preview: "preview.png"

# also write a web page with the slices, a sinogram, the histogram, the center's scores,
# repairs, warnings, timings and the command that repeats the run
#report: "report.html"

# replace an existing output, once the new one is complete
#overwrite: false

# continue an interrupted run from its last whole slab
#resume: false

# wait until the output is on disk, so that a power cut after the run cannot damage it
#sync: false

## Machine

# what computes; auto is a hardware GPU that passes the self-test, else the CPU;
# reference is plain float64 (auto, gpu, cpu, reference)
#backend: "auto"

# the backprojection kernel; the first three names are the GPU's, the rest the CPU's
# (auto, texture, alu, hybrid, generic, avx2, avx512, neon)
#kernel: "auto"

# the devices that share the work, as tomogl devices names them, such as 0 or 0,1,cpu;
# all is every hardware GPU and the CPU
#device: "auto"

# fail unless a hardware GPU does the work
#require-hardware: false

# the processor threads to use; auto is what the machine, container or Slurm job allows
#threads: "auto"

# the most memory to use, such as 4GiB; auto follows what the machine, container or
# Slurm job allows
#memory: "auto"

# where to put an unpacked scan, or corrected frames, that do not fit in memory; by
# default beside the output
#scratch: "/scratch"

## Messages

# print the result as one JSON object
#json: false

# print no decisions and no progress, only warnings, errors and the result
#quiet: false

## Shard

# make only part I, counted from 0, of N parts of a folder or Zarr output; the last to
# end completes it; finish only checks and completes
#shard: "0/4"

## Slurm

# the tasks of the job array; auto is 8, or fewer if the output does not divide so far
#shards: "auto"

# the Slurm partition
#partition: "gpu"

# the Slurm account to charge
#account: "beamline"

# each task's time limit, as minutes or [DAYS-]HOURS:MINUTES:SECONDS
#time: "0:30:00"

# the GPUs of each task, which uses them all unless --device says otherwise
#gpus: "1"

# the processors of each task; by default --threads, else the cluster's default, which
# is often 1
#cpus: "16"

# the memory of each task; by default what --memory needs, else the cluster's default
#job-memory: "32GiB"
