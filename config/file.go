package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"

	"github.com/tomogl/tomogl/internal/format/textfile"
	"github.com/tomogl/tomogl/internal/setting"
)

// ReadFile returns the settings of a YAML, TOML or JSON file, as its ending says. It looks at no variable.
func ReadFile(path string) (Settings, error) {
	s := Settings(setting.Values{}.From(path))
	values, err := readFile(path)
	for _, row := range setting.Table() {
		if text, ok := values[row.Name].(string); ok && err == nil {
			err = s.set(row.Name, text, path+": "+row.Name)
		}
	}
	return s, err
}

// readFile returns a config file's values by name. Each is a string, written as its flag takes it.
func readFile(path string) (map[string]any, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the config file: %w", err)
	}
	format, err := setting.FileFormat(path)
	if err != nil {
		return nil, err
	}
	file, err := decode(text, format)
	if err != nil {
		return nil, fmt.Errorf("%s is not valid %s with one setting to a key: %w",
			path, strings.ToUpper(format), withLine(err, text))
	}
	values := map[string]any{}
	for _, key := range slices.Sorted(slices.Values(file.AllKeys())) {
		row, err := setting.Find(key)
		section, inner, nested := strings.Cut(key, ".")
		switch {
		case err != nil && nested:
			return nil, fmt.Errorf("%s: unknown setting %q: settings stand at the top level, so move %q out of %q",
				path, key, inner, section)
		case err != nil:
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		value, err := flagText(row, file.Get(key))
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", path, key, err)
		}
		if value != "" {
			values[key] = value
		}
	}
	return values, nil
}

func decode(text, format string) (*viper.Viper, error) {
	file := viper.New()
	if format != "yaml" {
		file.SetConfigType(format)
		return file, file.ReadConfig(strings.NewReader(text))
	}
	// Viper's own YAML would read slice 0100 as 64, and drop all but the first document.
	values := map[string]any{}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return file, file.MergeConfigMap(values)
		}
		if err == nil && document.Content[0].Tag != "!!null" {
			keepDigits(&document)
			err = document.Decode(&values)
		}
		if err != nil {
			return nil, err
		}
	}
}

// keepDigits makes whole numbers decode as they were written.
func keepDigits(node *yaml.Node) {
	if node.Tag == "!!int" {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		keepDigits(child)
	}
}

// withLine strips viper's wording from a parser's error, and adds the line
// where the parser keeps it apart.
func withLine(err error, text string) error {
	var syntax *json.SyntaxError
	if errors.As(err, &syntax) {
		return fmt.Errorf("line %d: %w", 1+strings.Count(text[:syntax.Offset], "\n"), syntax)
	}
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
func flagText(row *setting.Row, value any) (string, error) {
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
		if row.Joiner == "" {
			return "", fmt.Errorf("it takes one value, not a list: write it as the flag takes it, as in %q", row.Sample())
		}
		items := make([]string, len(value))
		for i, item := range value {
			var err error
			if items[i], err = flagText(row, item); err != nil {
				return "", err
			}
		}
		return strings.Join(items, row.Joiner), nil
	}
	return "", fmt.Errorf("put the value %v in quotes", value)
}
