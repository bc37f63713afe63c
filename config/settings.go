// Package config gives a run its settings: by name, from a config file, or from
// flags, TOMOGL_* variables and a file together.
//
// Names and values are those of the command's flags, which docs/reference/settings.md lists.
package config

import (
	"fmt"

	"github.com/tomogl/tomogl/internal/setting"
)

// Settings gives every setting a value that is valid by itself. Whether they suit a scan is
// known only when it is open. The zero value holds the defaults, and a copy is independent.
type Settings setting.Values

// Set gives a setting a value, as in Set("pixel-size", "0.65um") or Set("overwrite", "true").
func (s *Settings) Set(name, value string) error {
	if _, err := setting.Find(name); err != nil {
		return err
	}
	return s.set(name, value, name)
}

// set is Set for a value from some origin, which its error names.
func (s *Settings) set(name, value, origin string) error {
	values, err := setting.Values(*s).With(name, value)
	if err != nil {
		return fmt.Errorf("%s %q: %w", origin, value, err)
	}
	*s = Settings(values)
	return nil
}

// Flags returns the command's flags for the settings that were set, such as "--bin=2".
func (s Settings) Flags() []string {
	return setting.Values(s).Flags(func(*setting.Row) bool { return false })
}
