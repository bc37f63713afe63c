// Package tomogl turns tomography scans into slices, with all that the command tomogl recon does:
// its readers, guesses, corrections, memory budget, outputs, previews and reports, and with the same bits.
//
// [Reconstruct] takes a file to a file. In steps, that is:
//
//	scan, err := tomogl.Open(ctx, "scan.h5", options) // or OpenArrays
//	recipe, err := scan.Decide(ctx)
//	summary, err := recipe.Run(ctx) // or RunInto
//
// Settings have the names and values of the command's flags, by which messages name them too.
// The package reads no TOMOGL_* setting and changes nothing in the process. Each run keeps to
// the threads and the memory of its own settings, so several may go on at once.
package tomogl

import (
	"context"
	"strings"
	"time"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/inventory"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/stream"
)

// Options say how a scan is read and reconstructed. The zero value is the command's defaults, in silence.
type Options struct {
	Settings config.Settings
	// Device does the work. If it is nil, each run opens the one that the settings choose.
	Device   *Device
	Observer Observer
}

// Reconstruct makes the file or folder that the setting output names, from the named scan.
func Reconstruct(ctx context.Context, name string, options Options) (*Summary, error) {
	given := setting.Values(options.Settings)
	if _, err := stream.Target(given); err != nil {
		return nil, err
	}
	if err := inventory.CheckRun(given, name); err != nil {
		return nil, err
	}
	if options.Device == nil {
		options.Device = OpenDevice(options.Settings)
		defer options.Device.Close()
	}
	scan, err := Open(ctx, name, options)
	if err != nil {
		return nil, err
	}
	defer scan.Close()
	recipe, err := scan.Decide(ctx)
	if err != nil {
		return nil, err
	}
	return recipe.Run(ctx)
}

// Scan is an open input.
type Scan struct {
	source  *input.Source
	options Options
	spent   time.Duration // in opening it
}

// Open opens a file, FILE:/path in an HDF5 file, a folder of frames or a pattern. The caller must Close the scan.
func Open(ctx context.Context, name string, options Options) (*Scan, error) {
	return open(options, func(how input.Options) (*input.Source, error) { return input.Open(ctx, name, how) })
}

// Parts returns the name that opens several scans as the overlapping parts of one sample, as the setting join does.
func Parts(names ...string) string { return strings.Join(names, input.Apart) }

// Arrays is a scan in memory. Its arrays may have any type and memory order, and only Projections must be set.
type Arrays struct {
	// Projections has the axes (view, row, column), unless the setting axes names another order.
	Projections array.Array
	// Angles has each view's angle in radians. The setting angles replaces it.
	Angles []float64
	// Flats and Darks have the axes (frame, row, column).
	Flats, Darks array.Array
}

// OpenArrays is [Open] for a scan in memory. The arrays are not copied, and must not change until it is closed.
func OpenArrays(ctx context.Context, arrays Arrays, options Options) (*Scan, error) {
	return open(options, func(how input.Options) (*input.Source, error) {
		return input.OpenArrays(ctx, input.Arrays(arrays), how)
	})
}

func open(options Options, read func(input.Options) (*input.Source, error)) (*Scan, error) {
	start := time.Now()
	source, err := read(setting.Values(options.Settings).Reading())
	if err != nil {
		return nil, err
	}
	return &Scan{source, options, time.Since(start)}, nil
}

// Close releases what the scan holds. Its recipes can no longer run.
func (s *Scan) Close() error { return s.source.Close() }

// Decide settles whatever the settings leave open, such as the center, from fixed rows of the whole scan.
// It tells the observer each decision, and what seems wrong with the scan.
func (s *Scan) Decide(ctx context.Context) (*Recipe, error) {
	start, given := time.Now(), setting.Values(s.options.Settings)
	log := notice.NewLog(given.Policy(), adapter{s.options.Observer})
	recipe, err := decide.Decide(ctx, s.source, given, log)
	if err == nil {
		err = log.Err()
	}
	if err != nil {
		return nil, err
	}
	return &Recipe{recipe, s.options, log, s.spent + time.Since(start)}, nil
}

// Recipe says how a scan becomes a volume, with nothing left open. It never changes, and may be run more than once.
type Recipe struct {
	decided *decide.Recipe
	options Options
	said    *notice.Log
	spent   time.Duration // in opening and deciding
}

// Shape returns the volume's slices, rows and columns. With the setting planes, its planes stand for the slices.
// The volumes of a series follow each other, so it has as many times the slices as it has [Recipe.Times].
func (r *Recipe) Shape() [3]int {
	shape := r.decided.Stored()
	shape[0] *= r.decided.Steps()
	return shape
}

// Center returns the detector's column on which the rotation axis lies.
func (r *Recipe) Center() float64 { return r.decided.Center }

// Settings returns the settings that were given, with each guess spelled out.
// They give this volume again without a search.
func (r *Recipe) Settings() config.Settings {
	return config.Settings(r.decided.Settings.Repeat())
}

// MarshalJSON writes the decisions, under the keys that the command's JSON has for them.
func (r *Recipe) MarshalJSON() ([]byte, error) { return r.decided.MarshalJSON() }

// Device is what computes: a GPU, the CPU, or several together. Runs may share one, even at the same time.
type Device device.Opening

// OpenDevice returns the device that the settings backend, kernel, device, require-hardware and threads choose.
// It opens in the background, which for a GPU includes the self-test. If that fails, so does each run on it.
func OpenDevice(settings config.Settings) *Device {
	return (*Device)(device.Start(device.RequestOf(setting.Values(settings))))
}

// Close releases the device, which no run may still be using.
func (d *Device) Close() error { return (*device.Opening)(d).Close() }
