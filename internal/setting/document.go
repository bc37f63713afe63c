package setting

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
)

// FileFormat returns "yaml", "toml" or "json", as a config file's ending says.
func FileFormat(path string) (string, error) {
	formats := map[string]string{".yaml": "yaml", ".yml": "yaml", ".toml": "toml", ".json": "json"}
	format := formats[strings.ToLower(filepath.Ext(path))]
	if format == "" {
		return "", fmt.Errorf("%s: a config file's name must end in .yaml, .yml, .toml or .json", path)
	}
	return format, nil
}

// Template returns a config file in which every setting is explained and
// commented out. Format is "yaml" or "toml".
func Template(format string) string {
	assign := map[string]string{"yaml": ": ", "toml": " = "}[format]
	var text strings.Builder
	text.WriteString("# Settings for tomogl: pass this file as --config FILE.\n" +
		"# Remove the # before a setting to use it. TOMOGL_* variables and flags beat this file.\n")
	group := ""
	for _, row := range table {
		if row.Group != group {
			group = row.Group
			fmt.Fprintf(&text, "\n## %s\n", group)
		}
		value := row.Sample()
		if row.Value != "" {
			value = strconv.Quote(value)
		}
		fmt.Fprintf(&text, "\n%s#%s%s%s\n", comment(row.Description()), row.Name, assign, value)
	}
	return text.String()
}

// comment wraps text into comment lines.
func comment(text string) string {
	const width = 88
	lines, line := "", "#"
	for word := range strings.FieldsSeq(text) {
		if len(line)+len(word) >= width {
			lines, line = lines+line+"\n", "#"
		}
		line += " " + word
	}
	return lines + line + "\n"
}

const markdownHead = `# Settings

<!-- Generated from internal/setting/table.go: go test ./internal/setting -update -->

Each setting can be given in three ways. The first that is present wins.

| Source | Example |
|---|---|
| A flag | ~--pixel-size 0.65um~ |
| A variable | ~TOMOGL_PIXEL_SIZE=0.65um~ |
| A file named by ~--config~ or ~TOMOGL_CONFIG~ | ~pixel-size: 0.65um~ |

A config file is YAML, TOML or JSON, as its ending says, and its keys are the flags' names. ~tomogl init~ writes one with
every setting explained. An unknown key is an error. A command ignores the settings that it has no flag for, so one file
serves all of them. Paths count from the working directory. A value with several parts may be a list:
~roi: [256, 256, 512, 512]~.

Detector positions (~--center~, ~--slices~, ~--columns~, ~--air~) count the file's own pixels from 0, before any crop or
binning. Sizes take ~KiB~, ~MiB~, ~GiB~ and ~TiB~ (or ~K~, ~M~, ~G~, ~T~), and ~kB~ to ~TB~ for powers of 1000.
`

// Markdown returns the page docs/reference/settings.md.
func Markdown() string {
	var text strings.Builder
	text.WriteString(markdownHead)
	group := ""
	for _, row := range table {
		if row.Group != group {
			group = row.Group
			fmt.Fprintf(&text, "\n## %s\n\n| Flag | Default | Meaning |\n|---|---|---|\n", group)
		}
		flag := "~" + strings.TrimSpace("--"+row.Name+" "+row.Value) + "~"
		if row.Short != "" {
			flag = "~-" + row.Short + "~, " + flag
		}
		preset := ""
		if row.Preset != "" {
			preset = "~" + row.Preset + "~"
		}
		cells := []string{flag, preset, row.Description()}
		for i, cell := range cells {
			cells[i] = strings.ReplaceAll(cell, "|", `\|`)
		}
		fmt.Fprintf(&text, "| %s |\n", strings.Join(cells, " | "))
	}
	return strings.ReplaceAll(text.String(), "~", "`")
}
