package worker

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/internal/setting"
)

const keywordsHead = `# Generated from internal/setting/table.go: go test ./cmd/tomogl -run Keywords -update
"""The settings that each function takes as keywords."""

from typing import Literal, TypedDict

from ._types import Path, Source, Value
`

// Function is one of the Python package's, and the settings of the command of its name.
type Function struct {
	Name string
	Rows []*setting.Row
}

// Keywords returns python/tomogl/_keywords.py: a typed dictionary for each function, and what each keyword means.
func Keywords(functions []Function) string {
	var text strings.Builder
	text.WriteString(keywordsHead)
	for _, f := range functions {
		fmt.Fprintf(&text, "\n\nclass %s(TypedDict, total=False):\n", strings.ToUpper(f.Name[:1])+f.Name[1:])
		fmt.Fprintf(&text, "    \"\"\"Those of %s.\"\"\"\n\n    config: Path | None\n    verbose: bool\n", f.Name)
		for _, row := range f.Rows {
			if !row.Among("angles", "flats", "darks", "output", "json") { // these are parameters, or implied
				fmt.Fprintf(&text, "    %s: %s | None\n", row.Keyword(), annotation(row))
			}
		}
	}
	text.WriteString("\n\n# For each keyword: its default, what joins a list, its usual values, its meaning, whether it is a switch.\n" +
		"TABLE: dict[str, tuple[str, str, list[str], str, bool]] = {\n")
	for _, row := range setting.Table() {
		if slices.ContainsFunc(functions, func(f Function) bool { return slices.Contains(f.Rows, row) }) {
			fmt.Fprintf(&text, "    %q: (%q, %q, [%s], %q, %s),\n",
				row.Keyword(), row.Preset, row.Joiner, quoted(slices.Concat(row.Choices, row.Hints)), row.Description(),
				map[bool]string{true: "True", false: "False"}[row.Value == ""])
		}
	}
	return text.String() + "}\n"
}

func quoted(words []string) string {
	for i, word := range words {
		words[i] = strconv.Quote(word)
	}
	return strings.Join(words, ", ")
}

func annotation(row *setting.Row) string {
	switch {
	case row.Value == "":
		return "bool"
	case row.IsPath && row.Among(setting.InputGroup, setting.IterationGroup, setting.CorrectionGroup, setting.Vectors.Name):
		return "Source"
	case row.IsPath:
		return "Path"
	case row.Choices != nil && row != setting.Type.Row:
		return "Literal[" + quoted(slices.Clone(row.Choices)) + "]"
	}
	return "Value"
}
