package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/viper"

	"github.com/tomogl/tomogl/internal/textfile"
)

// Format returns "yaml", "toml" or "json", as a config file's ending says.
func Format(path string) (string, error) {
	format := map[string]string{".yaml": "yaml", ".yml": "yaml", ".toml": "toml", ".json": "json"}[strings.ToLower(filepath.Ext(path))]
	if format == "" {
		return "", fmt.Errorf("%s: a config file's name must end in .yaml, .yml, .toml or .json", path)
	}
	return format, nil
}

// readFile returns a config file's values by name, written as flags take them.
func readFile(path string) (map[string]string, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the config file: %w", err)
	}
	format, err := Format(path)
	if err != nil {
		return nil, err
	}
	file := viper.New()
	file.SetConfigType(format)
	if err := file.ReadConfig(strings.NewReader(text)); err != nil {
		return nil, fmt.Errorf("%s is not valid %s with one setting to a key: %w", path, strings.ToUpper(format), withLine(err))
	}
	values := map[string]string{}
	for _, key := range slices.Sorted(slices.Values(file.AllKeys())) {
		entry, err := find(key)
		if section, inner, nested := strings.Cut(key, "."); err != nil && nested {
			return nil, fmt.Errorf("%s: unknown setting %q: settings stand at the top level, so move %q out of %q", path, key, inner, section)
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if values[key], err = entry.flagText(file.Get(key)); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", path, key, err)
		}
	}
	return values, nil
}

// withLine strips viper's wording from a parser's error, and adds the line
// where the TOML parser keeps it apart.
func withLine(err error) error {
	var located interface {
		error
		Position() (line, column int)
	}
	if errors.As(err, &located) {
		line, _ := located.Position()
		return fmt.Errorf("line %d: %w", line, located)
	}
	if inner := errors.Unwrap(err); inner != nil {
		return inner
	}
	return err
}

// flagText writes a decoded value as it would be typed. A key without a value is not set.
func (e setting) flagText(value any) (string, error) {
	switch value := value.(type) {
	case nil:
		return "", nil
	case string:
		return strings.TrimSpace(value), nil
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), nil
	case bool, int, int64, uint64:
		return fmt.Sprint(value), nil
	case []any:
		if e.joiner == "" {
			return "", fmt.Errorf("it takes one value, not a list: write it as the flag takes it, as in \"%s\"", e.sample())
		}
		items := make([]string, len(value))
		for i, item := range value {
			var err error
			if items[i], err = e.flagText(item); err != nil {
				return "", err
			}
		}
		return strings.Join(items, e.joiner), nil
	}
	return "", fmt.Errorf("put the value %v in quotes", value)
}

// sample returns a value to show for the setting.
func (e setting) sample() string {
	switch {
	case e.value == "":
		return "false"
	case e.preset != "":
		return e.preset
	}
	return e.example
}
