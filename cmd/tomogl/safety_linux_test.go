package main

import (
	"bufio"
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/testkit/oracle"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

// peak runs recon and returns its result and its largest resident size in MiB. A
// child's peak includes its parent's size, so a small process starts it.
func (w workplace) peak(line string) (m made, mebibytes float64) {
	w.Helper()
	out := oracle.Python(w, `
import resource, subprocess, sys
result = subprocess.run(sys.argv[2:], cwd=sys.argv[1], check=True, stdout=subprocess.PIPE, text=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024, result.stdout)`,
		append([]string{w.dir, program}, strings.Fields("recon --backend cpu -o out.raw --overwrite --json "+line)...)...)
	size, result, _ := strings.Cut(out, " ")
	w.decode(outcome{stdout: result}, &m)
	mebibytes, _ = strconv.ParseFloat(size, 64)
	w.Logf("recon %s peaks at %.0f MiB", line, mebibytes)
	return m, mebibytes
}

func TestAScanTenTimesTheBudgetStaysWithinIt(t *testing.T) {
	w := newWorkplace(t)
	const rows, views, columns = 640, 1024, 1024
	// Most rows are holes in the file, which read as zeros and take no disk.
	file, err := os.Create(w.path("a.raw"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for row := 0; row < rows; row += 71 { // the last row is among them
		sinogram := phantom.Disc(float64(row)/20, 0, 20).Scan(recon.EvenAngles(views, math.Pi), 1, columns, recon.Middle(columns))
		if _, err := file.WriteAt(mem.Cast[byte](sinogram), int64(row)*views*columns*4); err != nil {
			t.Fatal(err)
		}
	}
	const line = "a.raw --shape 640,1024,1024 --input-dtype float32 --axes row,angle,column --signal attenuation --size 128"
	tight, peak := w.peak(line + " --memory 256MiB")
	if ample, _ := w.peak(line + " --memory 4GiB"); tight.SHA256 != ample.SHA256 || peak > 320 {
		t.Errorf("a peak of %.0f MiB, and digests %s and %s", peak, tight.SHA256, ample.SHA256)
	}
}

func TestCompressedFramesAreUnpackedOnceWithinTheBudget(t *testing.T) {
	w := newWorkplace(t)
	w.python(`
import zlib
frames = [zlib.compress((1000 + np.random.default_rng(i).integers(0, 4, (640, 512))).astype("u2").tobytes(), 1) for i in range(3)]
with h5py.File("a.h5", "w") as f:
    for key, count in (("data", 512), ("data_white", 30)):
        data = f.create_dataset("exchange/" + key, (count, 640, 512), "u2", chunks=(1, 640, 512), compression="gzip")
        for i in range(count):
            data.id.write_direct_chunk((i, 0, 0), frames[i * i % 7 % 3])`)
	const line = "a.h5 --roi 200,200,48,48"
	tight, peak := w.peak(line + " --memory 32MiB")
	ample, _ := w.peak(line + " --memory 2GiB")
	scratch := func(m made) bool { return strings.Contains(strings.Join(m.Notes, ""), "scratch file") }
	if tight.SHA256 != ample.SHA256 || peak > 32+64 || !scratch(tight) || scratch(ample) {
		t.Errorf("a peak of %.0f MiB, digests %s and %s, notes %q", peak, tight.SHA256, ample.SHA256, tight.Notes)
	}
	if left, _ := os.ReadDir(w.dir); len(left) != 3 {
		t.Errorf("beside the input, the output and its settings: %v", left)
	}
	w.expect(2, "recon -o b.tif --backend cpu --memory 32MiB --scratch nowhere "+line, "nowhere", "--scratch")
}

// interrupt starts a line, and sends it a signal once it has begun to work and wait has returned.
func (w workplace) interrupt(line string, signal syscall.Signal, wait func()) outcome {
	w.Helper()
	var stdout, stderr bytes.Buffer
	command := w.command(line)
	command.Stdout = &stdout
	pipe, err := command.StderrPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		w.Fatal(err)
	}
	for lines := bufio.NewScanner(pipe); lines.Scan(); {
		if stderr.WriteString(lines.Text() + "\n"); strings.HasPrefix(lines.Text(), "backend:") {
			wait()
			_ = command.Process.Signal(signal) // it may have ended
		}
	}
	_ = command.Wait() // the status tells
	return outcome{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func TestTwentyKillsAndResumesGiveTheBitsOfOneRun(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.h5 --rows 150 --columns 128 --views 180 --noise 0.01")
	line := "a.h5 --memory " + w.leastMemory("a.h5")
	want := w.recon(line + " -o whole.tif")
	random := rand.New(rand.NewPCG(5, 6))
	// The waits grow until runs finish, so that kills strike every phase on any machine.
	for kills, finished, longest := 0, 0, 2*time.Millisecond; kills < 20 || finished < 3; {
		name := "out" + strconv.Itoa(finished) + []string{".tif", "/", ".h5"}[finished%3]
		o := w.interrupt("recon --backend cpu --json --resume -o "+name+" "+line, syscall.SIGKILL, func() {
			time.Sleep(time.Duration(random.Int64N(int64(longest))))
		})
		if o.status == 0 {
			var got made
			if w.decode(o, &got); got.SHA256 != want.SHA256 {
				t.Fatalf("%s: digest %s, want %s", name, got.SHA256, want.SHA256)
			}
			finished, longest = finished+1, longest/4+time.Millisecond
		} else if kills, longest = kills+1, longest*5/4; o.status > 0 {
			t.Fatalf("status %d after a kill:\n%s", o.status, o.stderr)
		}
		if w.exists(name) { // then it must be whole
			w.expect(0, "diff whole.tif "+name)
		}
	}
}

func TestAnInterruptKeepsTheEarlierOutputAndTheFinishedSlabs(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.h5 --rows 150 --columns 128 --views 180")
	const line = "a.h5 --dtype uint16 -o out.tif --backend cpu"
	w.recon("a.h5 -o out.tif --slices 3")
	earlier := w.read("out.tif")
	want := w.recon(line + " -o whole.tif --preview whole.png")
	slow := "recon --overwrite --kernel generic --threads 1 " + line
	o := w.interrupt(slow+" --memory "+w.leastMemory(line+" --kernel generic --threads 1"), syscall.SIGINT, func() {
		for w.Context().Err() == nil { // until a slab is on record
			records, _ := os.ReadDir(w.path("out.tif.partial"))
			for _, record := range records {
				if text, _ := os.ReadFile(w.path("out.tif.partial/" + record.Name())); bytes.Contains(text, []byte(`"first":76`)) {
					return
				}
			}
			time.Sleep(time.Millisecond)
		}
	})
	if o.status != 2 || !strings.Contains(o.stderr, "repeat the command") || !bytes.Equal(w.read("out.tif"), earlier) {
		t.Fatalf("status %d, or the earlier output changed:\n%s", o.status, o.stderr)
	}
	w.expect(2, "recon --resume --center 60 "+line, "center")
	w.expect(2, "recon --resume --views 1:180 "+line, "views")
	got := w.recon(line + " --resume --preview out.png")
	if got.SHA256 != want.SHA256 || got.Resumed < 76 || got.Resumed == 150 || !bytes.Equal(w.read("out.png"), w.read("whole.png")) {
		t.Errorf("digest %s after resuming %d slices, want %s; or another preview", got.SHA256, got.Resumed, want.SHA256)
	}
	w.expect(0, "phantom -o a.h5 --rows 150 --columns 128 --views 180 --overwrite --seed 2")
	w.expect(2, "recon --resume "+line, "input")
}
