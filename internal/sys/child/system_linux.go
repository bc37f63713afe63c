package child

import (
	"fmt"
	"os"
	"sync/atomic"
	"time"
)

// executable names this very program, even if its file has been replaced since it started.
func executable() (string, error) { return "/proc/self/exe", nil }

// ownReads is the bytes that measuring has read.
var ownReads atomic.Int64

func measure() usage {
	u := usage{computing: time.Duration(resources().Utime.Nano())}
	own := ownReads.Load()
	var size, pages int64
	if scan("/proc/self/io", "rchar: %d", &u.read) {
		u.read -= own
	} else {
		u.read = unknown
	}
	scan("/proc/self/statm", "%d %d", &size, &pages)
	u.resident = pages * int64(os.Getpagesize())
	return u
}

func scan(path, format string, values ...any) bool {
	text, _ := os.ReadFile(path) // what cannot be read does not parse
	ownReads.Add(int64(len(text)))
	_, err := fmt.Sscanf(string(text), format, values...)
	return err == nil
}
