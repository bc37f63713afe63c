package child

import (
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

func executable() (string, error) { return os.Executable() }

// PrivateOutput returns the way to the parent.
func PrivateOutput() *os.File { return os.Stdout }

var (
	kernel     = windows.NewLazySystemDLL("kernel32.dll")
	memoryInfo = kernel.NewProc("K32GetProcessMemoryInfo")
	ioCounters = kernel.NewProc("GetProcessIoCounters")
)

// measure leaves at zero what the system does not tell.
func measure() usage {
	process := windows.CurrentProcess()
	var other, user windows.Filetime
	_ = windows.GetProcessTimes(process, &other, &other, &other, &user)
	var memory struct { // PROCESS_MEMORY_COUNTERS
		_, _          uint32
		_, workingSet uintptr
		_             [6]uintptr
	}
	_, _, _ = memoryInfo.Call(uintptr(process), uintptr(unsafe.Pointer(&memory)), unsafe.Sizeof(memory))
	var io windows.IO_COUNTERS
	_, _, _ = ioCounters.Call(uintptr(process), uintptr(unsafe.Pointer(&io)))
	return usage{
		computing: time.Duration(int64(user.HighDateTime)<<32|int64(user.LowDateTime)) * 100 * time.Nanosecond,
		resident:  int64(memory.workingSet), read: int64(io.ReadTransferCount),
	}
}
