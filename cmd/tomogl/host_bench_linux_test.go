//go:build cgo

package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tomogl/tomogl/internal/testkit/gllayer"
)

// cost is the processor time and the wall time of some work.
type cost struct{ processor, wall time.Duration }

func costOf(b *testing.B, work func()) cost {
	used := func() time.Duration {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before, start := used(), time.Now()
	work()
	return cost{used() - before, time.Since(start)}
}

// idleDevice leaves out the shaders, and all that a GPU would copy or clear but the small buffer with a job's number.
func idleDevice() gllayer.Options {
	unlessLarge := func(sizeArg int) func(gllayer.Call) uintptr {
		return func(c gllayer.Call) uintptr {
			if c.Args[sizeArg] > 1<<10 {
				return 0
			}
			return c.Pass()
		}
	}
	return gllayer.Options{Replace: map[string]func(gllayer.Call) uintptr{
		"glDispatchCompute":    func(gllayer.Call) uintptr { return 0 },
		"glCopyBufferSubData":  unlessLarge(4),
		"glClearBufferSubData": unlessLarge(3),
	}}
}

// BenchmarkHost measures what the host spends on each slice of 2048 x 2048 from 2048 views, from
// uint16 HDF5 to a folder, beside a bare read and write of the same bytes. Each figure is the
// difference between a long run and a short one, which leaves out the start. It needs 5 GiB in $TMPDIR.
func BenchmarkHost(b *testing.B) {
	const side, short, long = 2048, 64, 192
	b.Chdir(b.TempDir())
	run := func(line string) {
		var stderr strings.Builder
		if execute(b.Context(), strings.Fields(line), io.Discard, &stderr) != statusDone {
			b.Fatal(stderr.String())
		}
	}
	run(fmt.Sprintf("phantom -o scan.h5 --object disc --columns %d --views %[1]d --rows %d", side, long))
	gllayer.Use(b, idleDevice())
	ways := [2]func(slices int){
		func(slices int) {
			run(fmt.Sprintf("recon scan.h5 -o out/ --center middle --kernel alu --slices 0:%d", slices))
		},
		func(slices int) { copyBare(b, slices, 2*side*side, 4*side*side) },
	}
	var spent [2]cost
	for b.Loop() {
		for i, way := range ways {
			for _, slices := range []int{short, long} {
				c := costOf(b, func() { way(slices) })
				if slices == short {
					c = cost{-c.processor, -c.wall}
				}
				spent[i] = cost{spent[i].processor + c.processor, spent[i].wall + c.wall}
				if err := os.RemoveAll("out"); err != nil {
					b.Fatal(err)
				}
			}
		}
	}
	perSlice := func(d time.Duration) float64 { return 1000 * d.Seconds() / float64(b.N*(long-short)) }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(perSlice(spent[0].processor), "cpu-ms/slice")
	b.ReportMetric(perSlice(spent[1].processor), "bare-cpu-ms/slice")
	b.ReportMetric(float64(spent[0].processor)/float64(spent[1].processor), "times-bare")
	b.ReportMetric(float64(spent[0].processor)/float64(spent[0].wall), "cores-busy")
}

// copyBare reads and writes as many bytes as a run does, with one call for each slice and direction.
func copyBare(b *testing.B, slices, read, written int) {
	scan, err := os.Open("scan.h5")
	if err == nil {
		defer scan.Close()
		err = os.Mkdir("out", 0o750)
	}
	if err != nil {
		b.Fatal(err)
	}
	var workers errgroup.Group
	for worker := range runtime.GOMAXPROCS(0) {
		workers.Go(func() (err error) {
			data := make([]byte, written)
			for slice := worker; slice < slices && err == nil; slice += runtime.GOMAXPROCS(0) {
				if _, err = scan.ReadAt(data[:read], int64(slice*read)); err == nil {
					err = os.WriteFile(filepath.Join("out", fmt.Sprint(slice)), data, 0o600)
				}
			}
			return err
		})
	}
	if err := workers.Wait(); err != nil {
		b.Fatal(err)
	}
}
