//go:build !darwin && !windows

package limits

// physicalMemory is unknown here: Linux tells its memory through /proc.
func physicalMemory() int64 { return 0 }
