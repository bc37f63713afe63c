package main

import (
	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// glibc sets 64 MiB of addresses aside for each thread that calls malloc. Under
// ulimit -v, those would take what the memory budget has counted on.
func init() {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &limit) != nil || limit.Cur == unix.RLIM_INFINITY {
		return
	}
	if mallopt, err := purego.Dlsym(purego.RTLD_DEFAULT, "mallopt"); err == nil {
		mostArenas := -8 // M_ARENA_MAX
		purego.SyscallN(mallopt, uintptr(mostArenas), 1)
	}
}
