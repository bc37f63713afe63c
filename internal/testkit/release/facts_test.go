package release

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// facts is what a program can learn from a command: its status, its JSON by path, and the files that it leaves.
type facts map[string]any

// varying lists the keys whose values depend on the machine, the clock or the wording. Only their types are facts.
var varying = []string{
	"seconds", "stage_seconds", "device", "devices", "kernel", "threads", "version", "folder", "input files",
	"notes", "warnings", "problems", "error",
}

// addJSON adds every leaf of a decoded value.
func (f facts) addJSON(name string, value any) {
	switch v := value.(type) {
	case map[string]any:
		for key, member := range v {
			if slices.Contains(varying, key) {
				f.addTypes(name+"."+key, member)
			} else {
				f.addJSON(name+"."+key, member)
			}
		}
	case []any:
		if !slices.ContainsFunc(v, isObject) {
			f[name] = v
			return
		}
		for i, element := range v {
			f.addJSON(fmt.Sprintf("%s[%d]", name, i), element)
		}
	case string:
		f[name] = v
		if strings.HasPrefix(v, "#!") {
			f[name] = sbatchOptions(v)
		}
	default:
		f[name] = v
	}
}

func isObject(value any) bool {
	_, is := value.(map[string]any)
	return is
}

// addTypes adds the type of every part of a value, whatever the lengths of its arrays.
func (f facts) addTypes(name string, value any) {
	switch v := value.(type) {
	case map[string]any:
		f[name] = "(object)"
		for key, member := range v {
			f.addTypes(name+"."+key, member)
		}
	case []any:
		f[name] = "(array)"
		for _, element := range v {
			f.addTypes(name+"[]", element)
		}
	default:
		f[name] = fmt.Sprintf("(%T)", v)
	}
}

// sbatchOptions returns what a job's script asks of Slurm. The rest of the script holds this machine's paths.
func sbatchOptions(script string) string {
	var options []string
	for line := range strings.Lines(script) {
		if option, is := strings.CutPrefix(line, "#SBATCH "); is {
			options = append(options, strings.TrimSpace(option))
		}
	}
	return strings.Join(options, " ")
}

// addFiles adds the files that commands left in dir. Those that hold only samples get their digests. The others
// may gain metadata, so commands.txt compares their samples with diff.
func (f facts) addFiles(dir string) error {
	folder := os.DirFS(dir)
	return fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == "stored" || strings.HasSuffix(name, ".partial"):
			return fs.SkipDir
		case !entry.Type().IsRegular():
			return nil
		}
		f["file "+name] = true
		// A Zarr chunk has no ending.
		if slices.Contains([]string{".npy", ".raw", ".mrc", ""}, path.Ext(name)) {
			content, err := fs.ReadFile(folder, name)
			digest := sha256.Sum256(content)
			f["file "+name] = fmt.Sprintf("%x", digest[:12])
			return err
		}
		return nil
	})
}
