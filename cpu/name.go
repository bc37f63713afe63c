package cpu

import (
	"bufio"
	"os"
	"runtime"
	"strings"
	"sync"
)

// processorName returns the model that Linux reports, or else the architecture.
var processorName = sync.OnceValue(func() string {
	if file, err := os.Open("/proc/cpuinfo"); err == nil {
		defer func() { _ = file.Close() }()
		for lines := bufio.NewScanner(file); lines.Scan() && lines.Text() != ""; {
			if key, value, _ := strings.Cut(lines.Text(), ":"); strings.TrimSpace(key) == "model name" {
				return strings.TrimSpace(value)
			}
		}
	}
	return runtime.GOARCH + " processor"
})
