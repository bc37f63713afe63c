package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/child"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/tools/worker"
)

func workerCommand() *cobra.Command {
	return &cobra.Command{
		Use: "worker", Short: "Serve the Python package", Hidden: true, Args: takes(),
		Example: "  python -c 'import tomogl; tomogl.devices()'  # which starts it",
		Run: func(cmd *cobra.Command, _ []string) {
			ctx, session := worker.Start(cmd.Context(), os.Stdin, child.PrivateOutput())
			(&server{Session: session, root: cmd.Root()}).serve(ctx)
		},
	}
}

// server answers the calls of one Python process, one at a time.
type server struct {
	*worker.Session
	root *cobra.Command
	// device is kept between calls that ask for the same.
	device *tomogl.Device
	asked  device.Request
	budget int64
	slabs  mem.Keeper
}

func (s *server) serve(ctx context.Context) {
	const idle = 30 * time.Second // after which the device's memory is given back
	defer s.closeDevice()
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(idle):
			s.closeDevice()
			debug.FreeOSMemory()
		case request, open := <-s.Requests:
			if !open {
				return
			}
			result, err := s.answer(ctx, request)
			if err == nil {
				err = s.Send(worker.Event{"result": result}, nil)
			}
			if err != nil {
				_ = s.Send(worker.Event{"error": err.Error()}, nil) // a caller that has gone is noticed on the input
			}
		}
	}
}

func (s *server) closeDevice() {
	if s.device != nil {
		_ = s.device.Close() // its work is done
		s.device = nil
		s.slabs.Free()
	}
}

// deviceFor returns the device that some settings choose.
func (s *server) deviceFor(settings setting.Values) *tomogl.Device {
	asked, budget := device.RequestOf(settings), setting.Memory.In(settings)
	if budget == 0 { // what is kept between runs lies outside their budgets
		asked.Slabs = &s.slabs
	}
	if s.device == nil || asked != s.asked || budget != s.budget {
		s.closeDevice()
		s.device, s.asked, s.budget = (*tomogl.Device)(device.Start(asked)), asked, budget
	}
	return s.device
}

func (s *server) answer(ctx context.Context, r worker.Request) (any, error) {
	if err := os.Chdir(r.Dir); err != nil {
		return nil, err
	}
	// The requests that are no commands take a command's settings, whose name comes before a colon.
	name, _, _ := strings.Cut(r.Command, ":")
	cmd, _, err := s.root.Find([]string{name})
	if err != nil {
		return nil, err
	}
	counts := takeCounts(r)
	settings, err := s.Settings(r, func(row *setting.Row) bool {
		// Only the call says whether there is a file to write.
		return setting.RowOf(cmd.Flags().Lookup(row.Name)) != nil && row != setting.Output.Row
	})
	if err != nil {
		return nil, err
	}
	confine(settings.Resources())
	switch r.Command {
	case "recon", "prepare":
		return s.make(ctx, r, settings)
	case "project":
		return s.project(ctx, r.Input, settings, counts)
	case "recon:weights":
		return viewWeights(ctx, r.Input, settings)
	case "recon:plan", "prepare:plan":
		return s.plan(ctx, r.Input, settings, name == "prepare")
	}
	return s.print(ctx, r, settings)
}

// print returns the JSON that a command prints.
func (s *server) print(ctx context.Context, r worker.Request, settings setting.Values) (any, error) {
	run, known := map[string]func(context.Context, *console, []string) error{
		"info": runInfo, "center": (&centerFlags{}).run, "devices": runDevices,
		"compare": func(ctx context.Context, c *console, args []string) error {
			_, err := runCompare(ctx, c, args[0], "")
			return err
		},
	}[r.Command]
	if !known {
		return nil, fmt.Errorf("the worker does not know %q: install tomogl again", r.Command)
	}
	var printed bytes.Buffer
	settings = setting.JSON.Set(settings, true, setting.Given)
	c := &console{notice.NewLog(settings.Policy(), s), settings, &screen{stderr: io.Discard}, &printed, time.Now()}
	if err := run(ctx, c, []string{r.Input}); err != nil && !errors.Is(err, errDifferent) {
		return nil, err
	}
	return json.RawMessage(printed.Bytes()), nil
}
