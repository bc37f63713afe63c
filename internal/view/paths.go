package view

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/output/staging"
	"github.com/tomogl/tomogl/internal/setting"
)

func forbidden(name, format string, args ...any) error {
	return refusalOf(name, http.StatusForbidden, fmt.Sprintf(format, args...))
}

// checkReads refuses a value from the page that names a file which is not on the command line.
func checkReads(row *setting.Row, text, input string, given setting.Values) error {
	_, isRange := angles.ParseRange(text)
	file, _, _ := strings.Cut(input, ":/")
	info, err := os.Stat(file)
	inInput := err == nil && info.Mode().IsRegular() && strings.HasPrefix(text, file+":/") && !strings.Contains(text[len(file):], "..")
	if !row.IsPath || text == row.Text(given) || inInput || slices.Contains(wordsOf(row), text) || row == setting.Angles.Row && isRange {
		return nil
	}
	example := strings.Join(wordsOf(row), ", ")
	if example != "" {
		example = "give one of " + example + ", or "
	}
	return forbidden(row.Name, "the viewer reads only the files on its command line: %sstart it with --%s FILE", example, row.Name)
}

// checkWrites refuses a path that does not lie below the working folder, wherever its links lead.
func checkWrites(path string) error {
	outside := forbidden("path", "the viewer writes only below its working folder, and %q is not there: "+
		"choose another name, or run the command yourself", path)
	here, err := staging.Resolve(".")
	if err != nil {
		return err
	}
	// The first look is at the name alone, so that no error tells what exists elsewhere.
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	if !filepath.IsLocal(path) && !isBelow(dir, path) && !isBelow(here, path) {
		return outside
	}
	target, err := staging.Resolve(path)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", path, err)
	case !isBelow(here, target):
		return outside
	}
	return nil
}

func isBelow(dir, path string) bool {
	rest, err := filepath.Rel(dir, path)
	return err == nil && rest != "." && filepath.IsLocal(rest)
}
