package limits

import "golang.org/x/sys/unix"

func physicalMemory() int64 {
	size, _ := unix.SysctlUint64("hw.memsize") // 0 is unknown
	return int64(size)
}
