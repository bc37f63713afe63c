package scanner

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tomogl/tomogl/internal/format/textfile"
)

const connectedScans = "Number of connected scans"

var partLog = regexp.MustCompile(`(?i)^(.*)~\d+\.log$`)

// Connected returns the logs NAME~00.log, NAME~01.log and so on of the connected scans that a SkyScan's folder
// holds, or that NAME.log describes. If siblings is set, one of them stands for all too. It returns nil for anything else.
func Connected(path string, isFolder, siblings bool) (logs []string, err error) {
	folder, name := path, ""
	if !isFolder {
		folder, name = filepath.Dir(path), stem(path)
		if match := partLog.FindStringSubmatch(filepath.Base(path)); match != nil && siblings {
			name = match[1]
		}
		if !isSkyScan(path) {
			return nil, nil
		}
	}
	entries, _ := os.ReadDir(folder) // opening it tells
	for _, entry := range entries {
		match, log := partLog.FindStringSubmatch(entry.Name()), filepath.Join(folder, entry.Name())
		switch {
		case match == nil || !isSkyScan(log):
		case name == "" || strings.TrimRight(match[1], "_ ") == strings.TrimRight(name, "_ "):
			logs, name = append(logs, log), match[1]
		case isFolder: // it holds several samples
			return nil, nil
		}
	}
	if logs == nil {
		return nil, nil
	}
	text, err := textfile.Read(logs[0])
	switch count := parseINI(logs[0], text).section("Acquisition").number(connectedScans); {
	case err != nil || count < 2:
		return nil, err
	case count != float64(len(logs)):
		return nil, fmt.Errorf("%s is one of %g connected scans, and its folder has the logs of %d: copy the others, or name one log for that part alone",
			logs[0], count, len(logs))
	}
	return logs, nil
}
