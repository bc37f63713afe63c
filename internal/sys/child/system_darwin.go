package child

import (
	"os"
	"time"
)

func executable() (string, error) { return os.Executable() }

func measure() usage {
	r := resources()
	return usage{computing: time.Duration(r.Utime.Nano()), resident: r.Maxrss, read: unknown}
}
