package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/internal/cluster/batch"
	"github.com/tomogl/tomogl/internal/job"
	"github.com/tomogl/tomogl/internal/output"
)

// takesInputs checks that a command has at least one INPUT.
func takesInputs(cmd *cobra.Command, args []string) error {
	return takes("INPUT")(cmd, args[:min(1, len(args))])
}

// reportedError ends a command with status 2, after it has printed its result.
type reportedError struct{ error }

// failedScan is what the result says of a scan that was not reconstructed.
type failedScan struct {
	Input  string `json:"input"`
	Output string `json:"output"`
	Error  string `json:"error"`
	messages
}

// manyResult is what recon prints as JSON for several inputs.
type manyResult struct {
	// Scans has a reconResult or a failedScan for each input, in their order.
	Scans   []any    `json:"scans"`
	Failed  []string `json:"failed"`
	Error   string   `json:"error,omitempty"`
	Seconds float64  `json:"seconds"`
}

func runRecon(ctx context.Context, c *console, inputs []string) error {
	if c.settings.Output == "" {
		return job.CheckOutputs(c.settings)
	}
	scans, err := batch.Plan(ctx, inputs, c.settings)
	if err != nil {
		return err
	}
	opening := c.openBackend(request(c.settings))
	defer opening.close()
	if len(scans) > 1 {
		return reconMany(ctx, c, opening, scans)
	}
	if err := c.aimAt(scans[0]); err != nil {
		return err
	}
	result, err := reconOne(ctx, c, opening, inputs[0])
	if err != nil {
		return err
	}
	return c.result(result, result.text())
}

// aimAt names a scan's outputs in the settings, and makes the folders for those that were named for it.
func (c *console) aimAt(scan batch.Scan) error {
	s := c.settings
	for named, name := range map[*string]string{&s.Output: scan.Output, &s.Preview: scan.Preview, &s.Report: scan.Report} {
		dir := filepath.Dir(filepath.Clean(name))
		if name != *named && dir != filepath.Clean(scan.Output) {
			if err := os.MkdirAll(dir, 0o777); err != nil {
				return fmt.Errorf("output %s: %w", name, err)
			}
		}
		*named = name
	}
	return nil
}

// reconMany reconstructs the scans in turn, on one backend. Only an interrupt stops it.
func reconMany(ctx context.Context, c *console, opening *opening, scans []batch.Scan) error {
	if <-opening.done; opening.err != nil {
		return opening.err
	}
	all := manyResult{Failed: []string{}}
	var text strings.Builder
	for i, scan := range scans {
		own := newConsole(c.settings.Clone(), c.stdout, c.stderr)
		var result reconResult
		err := ctx.Err()
		if err == nil {
			// Even with --quiet, a warning must be seen to belong to its scan.
			own.heading = fmt.Sprintf("scan %d of %d: %s", i+1, len(scans), scan.Input)
			err = own.aimAt(scan)
		}
		if err == nil {
			opening.console = own
			result, err = reconOne(ctx, own, opening, scan.Input)
			own.endProgress()
		}
		if err == nil {
			all.Scans = append(all.Scans, result)
			text.WriteString(result.text())
			continue
		}
		if errors.Is(err, context.Canceled) {
			err = errors.New("interrupted")
		} else {
			own.printLine("failed: " + err.Error())
		}
		all.Scans, all.Failed = append(all.Scans, failedScan{scan.Input, scan.Output, err.Error(), own.messages()}), append(all.Failed, scan.Input)
		fmt.Fprintf(&text, "FAILED %s: %v\n", scan.Input, err)
	}
	all.Seconds = time.Since(c.start).Seconds()
	fmt.Fprintf(&text, "%d of %d scans done, in %.3g s\n", len(scans)-len(all.Failed), len(scans), all.Seconds)
	if len(all.Failed) > 0 {
		all.Error = fmt.Sprintf("%d of %d scans failed: %s", len(all.Failed), len(scans), strings.Join(all.Failed, ", "))
	}
	if err := c.result(all, text.String()); err != nil || all.Error == "" {
		return err
	}
	return reportedError{errors.New(all.Error)}
}

// shardText words what a shard did that left the output unfinished.
func shardText(s *output.ShardSummary, name string, seconds float64) string {
	state := "the other shards are done too, and one of them completes it (if that was stopped, use --shard finish)"
	if len(s.Missing) > 0 {
		state = "it is finished when these shards are done too: " + output.ShardList(s.Missing)
	}
	return fmt.Sprintf("wrote shard %d of %d of %s, in %.3g s; %s\n", s.Index, s.Count, name, seconds, state)
}
