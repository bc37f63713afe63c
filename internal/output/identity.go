package output

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// revisionOf starts the name of each part of an identity that holds one of [Spec.Revisions].
const revisionOf = "revision of "

func (j *job) identity() map[string]string {
	identity := map[string]string{}
	maps.Copy(identity, j.Identity)
	for name, number := range j.Revisions {
		identity[revisionOf+name] = strconv.Itoa(number)
	}
	return identity
}

// parts returns, by name, everything that must match for two runs to share slices.
func (m metadata) parts() map[string]string {
	parts := map[string]string{
		"output shape": fmt.Sprint(m.Shape), "output type": m.Type, rangePart: fmt.Sprint(m.Range),
		"output voxel size": fmt.Sprint(m.VoxelSize), "output unit": m.Unit,
		"first slice and step": fmt.Sprint(m.FirstSlice, m.SliceStep),
	}
	if slices.Equal(m.Range, []float64{0, 0}) {
		parts[rangePart] = "auto"
	}
	for name, value := range m.Identity {
		// As JSON stores it: a file name need not be valid UTF-8.
		parts[name] = string([]rune(value))
	}
	return parts
}

// differing returns the names of the parts that differ, in order.
func differing(was, now map[string]string) []string {
	all := map[string]string{}
	maps.Copy(all, was)
	maps.Copy(all, now)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return was[name] == now[name] })
}

// changes lists the parts of the input and the settings that differ, or returns "". It lists none if both have the
// same method and that was revised, since its guesses then differ by themselves.
func changes(was, now map[string]string) string {
	if revision := revisionOf + "--method " + now["method"]; was["method"] == now["method"] && was[revision] != now[revision] {
		return ""
	}
	var list []string
	for _, name := range differing(was, now) {
		switch before, after := was[name], now[name]; {
		case strings.HasPrefix(name, revisionOf):
		case max(len(before), len(after)) > 60:
			list = append(list, name+" changed")
		default:
			list = append(list, fmt.Sprintf("%s was %q and is now %q", name, before, after))
		}
	}
	return strings.Join(list, "; ")
}

// revised refuses to mix slices from before and after a correction of the arithmetic.
func revised(was, now map[string]string) error {
	var list []string
	for _, name := range differing(was, now) {
		if what, ok := strings.CutPrefix(name, revisionOf); ok {
			list = append(list, what)
		}
	}
	if list == nil {
		return nil
	}
	return fmt.Errorf("its slices are from a version of tomogl with other arithmetic for %s", strings.Join(list, ", and for "))
}
