package view_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tomogl/tomogl"
	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/testkit/beamline"
	"github.com/tomogl/tomogl/internal/view"
)

// server is a viewer on scan.raw, in a working folder of its own.
type server struct {
	testing.TB
	line          string // its settings
	origin, token string
}

func serve(t testing.TB, views, rows, columns int, more string) server {
	t.Chdir(t.TempDir())
	scan := beamline.Head(views, rows, columns, float64(columns/2))
	for name, data := range map[string][]byte{"scan.raw": scan.Projections.Data, "flats.raw": scan.Flats.Data, "other.raw": scan.Flats.Data} {
		if err := os.WriteFile(name, data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	s := server{TB: t, line: fmt.Sprintf("shape=%d,%d,%d input-dtype=uint16 flats=flats.raw angles=0:360 backend=cpu %s", views, rows, columns, more)}
	viewer, err := view.Open(t.Context(), []string{"scan.raw"}, false, beamline.Settings(t, s.line), notice.Silent{})
	if err != nil {
		t.Fatal(err)
	}
	listener, address, err := viewer.Listen(0)
	if err != nil {
		t.Fatal(err)
	}
	s.origin, s.token, _ = strings.Cut(address, "/?token=")
	ended := make(chan error)
	go func() { ended <- viewer.Serve(t.Context(), listener, os.Stderr) }()
	t.Cleanup(func() {
		if served, closed := <-ended, viewer.Close(); served != nil || closed != nil {
			t.Error(served, closed)
		}
	})
	return s
}

// send makes a request with some headers, and returns its status and its body, or 0 if it was dropped.
func (s server) send(ctx context.Context, method, path, body string, headers ...string) (int, []byte) {
	request, err := http.NewRequestWithContext(ctx, method, s.origin+path, strings.NewReader(body))
	if err != nil {
		s.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, []byte(err.Error())
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, data
}

func (s server) post(ctx context.Context, route, body string) (int, []byte) {
	return s.send(ctx, http.MethodPost, "/"+s.token+"/"+route, body)
}

func settingsOf(line string) string {
	settings := map[string]string{}
	for word := range strings.FieldsSeq(line) {
		name, value, _ := strings.Cut(word, "=")
		settings[name] = value
	}
	text, _ := json.Marshal(map[string]any{"settings": settings})
	return string(text)
}

var routes = strings.Fields("about status plane difference slice frames backends config run cancel")

func TestOnlyTheOwnerGetsIn(t *testing.T) {
	s := serve(t, 30, 2, 32, "")
	if !strings.HasPrefix(s.origin, "http://127.0.0.1:") || len(s.token) < 26 {
		t.Fatalf("the address is %s, with the token %s", s.origin, s.token)
	}
	paths := map[string]string{"/?token=%s": http.MethodGet, "/%s/app.js": http.MethodGet, "/%s/style.css": http.MethodGet}
	for _, route := range routes {
		paths["/%s/"+route] = http.MethodPost
	}
	const body = `{"path": "made.json"}`
	for path, method := range paths {
		own := fmt.Sprintf(path, s.token)
		for _, bad := range [][]string{
			{fmt.Sprintf(path, "")}, {fmt.Sprintf(path, s.token[1:])}, {fmt.Sprintf(path, s.token+"A")}, {strings.Replace(path, "/%s", "", 1)},
			{own, "Origin", "http://elsewhere.test"}, {own, "Origin", "null"}, {own, "Origin", "http://127.0.0.1:1"},
			{own, "Host", "elsewhere.test", "Origin", "http://elsewhere.test"}, {own, "Host", "localhost.elsewhere.test:80"},
		} {
			status, said := s.send(t.Context(), method, bad[0], body, bad[1:]...)
			if status != http.StatusForbidden || bytes.Contains(said, []byte(s.token)) {
				t.Errorf("%q gives %d: %.80s", bad, status, said)
			}
		}
	}
	if _, err := os.Stat("made.json"); err == nil {
		t.Error("a refused request wrote its file")
	}
	for _, host := range []string{"localhost:9000", "127.0.0.1:9000", "[::1]:9000"} { // as through a tunnel
		if status, said := s.send(t.Context(), http.MethodPost, "/"+s.token+"/slice", "{}", "Host", host, "Origin", "http://"+host); status != http.StatusOK {
			t.Errorf("%s gives %d: %s", host, status, said)
		}
	}
	for _, path := range []string{"scan.raw", "../scan.raw", "..%2fserver.go"} {
		if status, _ := s.send(t.Context(), http.MethodGet, "/"+s.token+"/"+path, ""); status == http.StatusOK {
			t.Errorf("%s is served", path)
		}
	}
}

func TestOnlyTheCommandLinesInputsAreRead(t *testing.T) {
	s := serve(t, 30, 2, 32, "")
	for line, want := range map[string]int{
		"flats=flats.raw angles=0:-360 darks=none shifts=auto": http.StatusOK,
		"flats=other.raw": http.StatusForbidden, "darks=*.raw": http.StatusForbidden, "angles=none": http.StatusForbidden,
		"keys=/etc/hostname": http.StatusForbidden, "shifts=scan.raw:/../other.raw": http.StatusForbidden, "support=other.raw": http.StatusForbidden,
		"scratch=..": http.StatusForbidden, "report=r.html": http.StatusForbidden, "memory=1TiB": http.StatusForbidden,
		"overwrite=true": http.StatusForbidden, "config=a.yaml": http.StatusForbidden,
	} {
		if status, said := s.post(t.Context(), "slice", settingsOf(line)); status != want {
			t.Errorf("%s gives %d: %.200s", line, status, said)
		}
	}
}

func TestNothingIsWrittenOutsideOrReplacedUnasked(t *testing.T) {
	outside := t.TempDir()
	s := serve(t, 30, 2, 32, "")
	for route, ending := range map[string]string{"config": ".yaml", "run": ".npy"} {
		kept := filepath.Join(outside, "kept"+ending)
		for _, err := range []error{
			os.WriteFile(kept, nil, 0o666), os.WriteFile("kept"+ending, nil, 0o666), os.Symlink(outside, route), os.Symlink(kept, "link"+ending),
		} {
			if err != nil {
				t.Fatal(err)
			}
		}
		for _, path := range []string{"../a" + ending, kept, route + "/a" + ending, route + "/../a" + ending, "link" + ending, "./", route + "/", ""} {
			if status, said := s.post(t.Context(), route, fmt.Sprintf(`{"path": %q, "existing": "replace"}`, path)); status != http.StatusForbidden {
				t.Errorf("%s into %q gives %d: %s", route, path, status, said)
			}
		}
		if status, said := s.post(t.Context(), route, `{"path": "kept`+ending+`"}`); status != http.StatusConflict {
			t.Errorf("%s into a file that exists gives %d: %s", route, status, said)
		}
	}
	if status, said := s.post(t.Context(), "run", `{"path": "scan.raw", "existing": "replace"}`); status == http.StatusOK {
		t.Errorf("the scan would be replaced: %s", said)
	}
	if entries, _ := os.ReadDir(outside); len(entries) != 2 {
		t.Errorf("outside there is %v", entries)
	}
}

// Requests are dropped at any moment, and what they leave behind must serve the next.
func TestDroppedRequestsSpoilNoLaterSlice(t *testing.T) {
	s := serve(t, 60, 20, 48, "")
	random := rand.New(rand.NewPCG(5, 6))
	const phase = " phase=paganin delta-beta=9 energy=25keV propagation-distance=9mm pixel-size=1um"
	for _, line := range []string{"", "center=23 tilt=1", "center=25 tilt=1", "tilt=auto rings=all" + phase, "center=22" + phase, "shifts=auto hardening=auto", "angles=0:-360"} {
		var dropped sync.WaitGroup
		for range 12 {
			wait := time.Duration(math.Pow(10, 5+2.5*random.Float64()))
			dropped.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), wait)
				defer cancel()
				s.post(ctx, "slice", settingsOf(line))
			})
		}
		dropped.Wait()
		status, got := s.post(t.Context(), "slice", settingsOf(line))
		want := make([]float32, 48*48)
		scan, err := tomogl.Open(t.Context(), "scan.raw", tomogl.Options{Settings: config.Settings(beamline.Settings(t, s.line+" slices=10 "+line))})
		if err != nil || status != http.StatusOK {
			t.Fatalf("%s: %v, %.200s", line, err, got)
		}
		defer scan.Close()
		recipe, err := scan.Decide(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		summary, err := recipe.RunInto(t.Context(), want)
		head := 4 + binary.LittleEndian.Uint32(got)
		var shown struct {
			Facts struct{ Warnings []struct{ Text string } }
		}
		if err != nil || json.Unmarshal(got[4:head], &shown) != nil || !bytes.HasPrefix(got[head:], mem.Cast[byte](want)) {
			t.Fatalf("%s: the slice differs from a run's: %v", line, err)
		}
		if len(shown.Facts.Warnings) != len(summary.Warnings) {
			t.Errorf("%s: the warnings are %q, and a run's %q", line, shown.Facts.Warnings, summary.Warnings)
		}
	}
}

func FuzzRequests(f *testing.F) {
	for route := range routes {
		f.Add(uint(route), `{"settings": {"center": "9"}, "row": -1, "view": 99, "corrected": true, "axis": 3, "index": -1}`)
		f.Add(uint(route), `{"settings": {"views": "0:2", "bin": "2", "zingers": "auto"}, "row": 1, "view": 29, "corrected": true}`)
	}
	f.Fuzz(func(t *testing.T, route uint, body string) {
		name := strings.Replace(routes[route%uint(len(routes))], "backends", "slice", 1) // which opens no GPU
		if status, said := serve(t, 30, 2, 32, "memory=32MiB").post(t.Context(), name, body); status == 0 || status >= http.StatusInternalServerError {
			t.Fatalf("%s gives %d: %s", name, status, said)
		}
	})
}

// BenchmarkCenter times the server's answer to a change of center. browser/bench_center.py times the page too.
func BenchmarkCenter(b *testing.B) {
	s := serve(b, 2048, 4, 2048, "")
	s.post(b.Context(), "slice", "{}")
	for center := 1020.0; b.Loop(); center += 0.5 {
		if status, said := s.post(b.Context(), "slice", settingsOf(fmt.Sprint("center=", center))); status != http.StatusOK {
			b.Fatalf("%d: %s", status, said)
		}
	}
}
