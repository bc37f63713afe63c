// Package view serves the page on which one slice follows its settings, and on which volumes are looked at.
//
// The page holds the settings and does the grey scale. The server makes float32 images on request, one at a time, and
// drops a request as soon as the page does. Its routes are private to the page of the same build.
package view

import (
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io"
	"log"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/setting"
)

//go:embed page
var files embed.FS

// Viewer is an open scan, or one or two volumes.
type Viewer struct {
	names   []string
	given   setting.Values // on the command line
	token   string
	bench   *bench // nil if there is no scan
	volumes volumes
	// working counts the requests and the run, which use what Close releases.
	working sync.WaitGroup
}

// Open opens a scan, or the volumes that the names are if there are two, if tomogl made them or if volume is set.
func Open(ctx context.Context, names []string, volume bool, given setting.Values, observer notice.Observer) (*Viewer, error) {
	v := &Viewer{names: names, given: given, token: rand.Text(), volumes: volumes{settings: given}}
	if own, ours := output.Describe(names[0]); volume || len(names) > 1 || ours && own.Reconstructed {
		return v, v.volumes.open(ctx, names, nil, observer)
	}
	var err error
	v.bench, err = openBench(ctx, names[0], given, observer)
	return v, err
}

// Close releases the inputs and the devices. It may follow an Open that failed.
func (v *Viewer) Close() error {
	v.working.Wait()
	return errors.Join(v.volumes.close(), v.bench.close())
}

// Listen takes a port of the loopback interface, or any that is free for 0. It returns the page's address too.
func (v *Viewer) Listen(port int) (net.Listener, string, error) {
	listener, err := net.Listen("tcp4", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, "", fmt.Errorf("--port %d: %w: choose another, or leave it out", port, err)
	}
	return listener, fmt.Sprintf("http://%s/?token=%s", listener.Addr(), v.token), nil
}

// Serve answers requests until ctx ends, which also cancels a run.
func (v *Viewer) Serve(ctx context.Context, listener net.Listener, trouble io.Writer) error {
	server := &http.Server{
		Handler: v.handler(ctx), ReadHeaderTimeout: 10 * time.Second, ErrorLog: log.New(trouble, "tomogl: ", 0),
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })() // the listener is all that could fail to close
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (v *Viewer) handler(life context.Context) http.Handler {
	routes := http.NewServeMux()
	index := template.Must(template.ParseFS(files, "page/index.html"))
	routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		_ = index.Execute(w, v.token) // only the connection can fail
	})
	routes.HandleFunc("GET /{file}", func(w http.ResponseWriter, r *http.Request) {
		name := r.PathValue("file")
		// The system's own table of types may call a script plain text.
		w.Header().Set("Content-Type", map[string]string{".js": "text/javascript", ".css": "text/css"}[filepath.Ext(name)])
		http.ServeFileFS(w, r, files, "page/"+name)
	})
	route := func(name string, work func(context.Context, request) (answer, error)) {
		routes.HandleFunc("POST /"+name, func(w http.ResponseWriter, r *http.Request) { v.answer(w, r, work) })
	}
	route("about", v.about)
	route("status", v.status)
	route("plane", v.volumes.plane)
	route("difference", v.volumes.difference)
	if b := v.bench; b != nil {
		route("slice", b.slice)
		route("frames", b.frames)
		route("backends", b.backends)
		route("config", b.saveConfig)
		route("run", func(ctx context.Context, q request) (answer, error) { return v.startRun(ctx, life, q) })
		route("cancel", b.cancelRun)
	}
	return guard(v.token, routes)
}

// request is all that the page can ask with. Each route reads some of it.
type request struct {
	Settings changes `json:"settings"`
	// Row is the detector's row on show, or nil for the middle one of those selected.
	Row *int `json:"row"`
	// Step is that of a series, or nil for the middle one of those selected.
	Step      *int `json:"step"`
	View      int  `json:"view"`
	Corrected bool `json:"corrected"`
	Fit       bool `json:"fit"`

	// Path is what is to be written. If something is there, Existing answers the Question with "replace" or "resume".
	Path     string `json:"path"`
	Existing string `json:"existing"`
	Question string `json:"question"`
	Whole    bool   `json:"whole"` // a config file is to make the volume, and not the slice

	Axis  int `json:"axis"` // that a plane of the volume lies across
	Index int `json:"index"`
}

// refusalError is an error with what the page needs to show it in its place.
type refusalError struct {
	Text string `json:"error"`
	// Reasons has one for each setting that is refused.
	Reasons []remark `json:"reasons"`
	// Choices are the values of [request.Existing] that would let the request pass.
	Choices []string `json:"choices"`
	status  int
}

func (r *refusalError) Error() string { return r.Text }

func refusalOf(name string, status int, text string) error {
	return &refusalError{Text: text, Reasons: []remark{{Text: text, Setting: name}}, status: status}
}

func (v *Viewer) answer(w http.ResponseWriter, r *http.Request, work func(context.Context, request) (answer, error)) {
	const longest = 1 << 20
	v.working.Add(1)
	defer v.working.Done()
	var q request
	var a answer
	// The server notices that the page has dropped a request only once its body is read to the end.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, longest))
	if err == nil {
		err = json.Unmarshal(body, &q)
	}
	if err == nil {
		a, err = work(r.Context(), q)
	}
	if err == nil {
		err = a.write(w)
	}
	if err == nil {
		return
	}
	refused := &refusalError{Text: err.Error(), Reasons: []remark{remarkOf(notice.Warning{Text: err.Error()})}, status: http.StatusUnprocessableEntity}
	errors.As(err, &refused)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(refused.status)
	_ = json.NewEncoder(w).Encode(refused) // only the connection can fail
}

// about tells what never changes.
func (v *Viewer) about(context.Context, request) (answer, error) {
	facts := struct {
		Title  string  `json:"title"`
		Fields []field `json:"fields"` // nil if there is no scan
		Output string  `json:"output"`
	}{Title: strings.Join(v.names, " and "), Output: outputOf(v.given)}
	if v.bench != nil {
		facts.Fields = fields(v.given)
	}
	return answer{Facts: facts}, nil
}

// status tells what is going on. The page asks for it all the time, and so learns that the server has stopped.
func (v *Viewer) status(ctx context.Context, _ request) (answer, error) {
	var facts struct {
		Activity
		Version int          `json:"version"` // of the scan's files
		Volume  *volumeFacts `json:"volume"`
	}
	if v.bench != nil {
		facts.Activity, facts.Version = v.bench.activity.now(), v.bench.files.version()
	}
	facts.Volume = v.volumes.facts(ctx)
	return answer{Facts: facts}, nil
}
