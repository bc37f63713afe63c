package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/tomogl/tomogl/internal/format/jsonobject"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/output"
)

// outputInfo is what info prints as JSON for one of recon's outputs. An earlier
// volume and an unfinished one that will replace it can share a name.
type outputInfo struct {
	Kind     string `json:"kind"`
	Output   string `json:"output"`
	Finished bool   `json:"finished"`
	*output.Description
	*output.Unfinished
}

// describeOutput prints what is known of name if recon wrote it or is writing it, and reports whether that is so.
func describeOutput(c *console, name string) (bool, error) {
	info := outputInfo{Kind: "volume", Output: name}
	var err error
	if info.Unfinished, err = output.Pending(name); err == nil && info.Unfinished == nil {
		if target, isWork := strings.CutSuffix(strings.TrimRight(name, "/"), ".partial"); isWork {
			info.Unfinished, err = output.Pending(target)
		}
	}
	if d, ok := output.Describe(name); ok && d.Reconstructed {
		info.Description, err = &d, errors.Join(err, output.CheckSlices(name))
	}
	if err != nil || info.Unfinished == nil && info.Description == nil {
		return false, err
	}
	info.Finished = info.Unfinished == nil
	return true, c.print(info, info.text())
}

func (info outputInfo) text() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	if d := info.Description; d != nil {
		fmt.Fprintf(table, "%s is a volume that tomogl reconstructed\n", info.Output)
		writeVolume(table, d)
	}
	if u := info.Unfinished; u != nil {
		what := info.Output
		if info.Description != nil {
			what = "a run that will replace it"
		}
		fmt.Fprintf(table, "%s is not finished\n  built in\t%s\n  slices done\t%d, of a volume of %s\n", what, u.Folder, u.Slices, u.Size())
		writeShards(table, u)
	}
	_ = table.Flush() // a strings.Builder never fails
	return text.String()
}

func writeVolume(table *tabwriter.Writer, d *output.Description) {
	fmt.Fprintf(table, "  shape\t%s\n  type\t%s\n  unit\t%s\n", units.FormatShape(d.Shape), d.Type, d.Unit)
	if d.Version != "" {
		fmt.Fprintf(table, "  version\t%s\n", d.Version)
	}
	if len(d.Range) == 2 {
		fmt.Fprintf(table, "  values\t%g * stored %+g, from %g to %g; %d clipped\n", d.Scale, d.Offset, d.Range[0], d.Range[1], d.Clipped)
	}
	var sides []string
	for _, side := range d.VoxelSize {
		sides = append(sides, units.FormatLength(side))
	}
	if sides != nil {
		fmt.Fprintf(table, "  voxel\t%s\n", strings.Join(sides, " x "))
	}
	for _, name := range slices.Sorted(maps.Keys(d.Counters)) {
		fmt.Fprintf(table, "  %s\t%d\n", name, d.Counters[name])
	}
	fmt.Fprintln(table, "made with")
	settings, _ := jsonobject.Of(d.Settings) // those that are no object are not shown
	for _, member := range settings {
		var value any
		text, _ := member.Value.(json.RawMessage) // Of gives no other
		err := json.Unmarshal(text, &value)
		if err == nil && value != "" && value != nil && member.Key != "shape" && member.Key != "unit" {
			fmt.Fprintf(table, "  %v\t%s\n", member.Key, strings.TrimPrefix(fmt.Sprint(value), "map"))
		}
	}
}

func writeShards(table *tabwriter.Writer, u *output.Unfinished) {
	switch {
	case u.Shards == 0:
		fmt.Fprintln(table, "if its run has stopped, repeat its command")
	case len(u.Missing) == 0:
		fmt.Fprintf(table, "  shards\tall %d are done\nif none of them is still running, repeat recon with --shard finish, or submit with --resume\n", u.Shards)
	default:
		names := make([]string, len(u.Missing))
		for i, shard := range u.Missing {
			names[i] = fmt.Sprint(shard)
		}
		fmt.Fprintf(table, "  shards\t%d of %d are done\n  missing shards\t%s\n", u.Shards-len(u.Missing), u.Shards, strings.Join(names, ", "))
		fmt.Fprintf(table, "unless they are running or queued, run each with --resume, as in --shard %d/%d, or repeat submit with --resume\n", u.Missing[0], u.Shards)
	}
}
