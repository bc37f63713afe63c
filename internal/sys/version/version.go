// Package version tells which tomogl this is.
package version

import (
	"cmp"
	"runtime/debug"
	"strings"
	"sync"
)

const module = "github.com/tomogl/tomogl"

// The linker sets these, as scripts/version.sh tells it. Otherwise Go's own stamp is used.
var release, commit string

// Text returns the version, with the commit if that is known.
var Text = sync.OnceValue(func() string {
	release, commit := release, commit
	if info, ok := debug.ReadBuildInfo(); ok && release+commit == "" {
		release, commit = stamped(info)
	}
	if commit == "" {
		return cmp.Or(release, "devel")
	}
	return cmp.Or(release, "devel") + " (commit " + commit + ")"
})

// stamped returns what Go noted of this module, which another program may have as a dependency.
func stamped(info *debug.BuildInfo) (release, commit string) {
	for _, dependency := range info.Deps {
		if dependency.Path == module {
			return dependency.Version, ""
		}
	}
	modified := ""
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			commit = setting.Value[:min(12, len(setting.Value))]
		case setting.Key == "vcs.modified" && setting.Value == "true":
			modified = ", modified"
		}
	}
	if commit == "" {
		return strings.Trim(info.Main.Version, "()"), ""
	}
	return "", commit + modified
}
