//go:build armbe || arm64be || m68k || mips || mips64 || mips64p32 || ppc || ppc64 || s390 || s390x || shbe || sparc || sparc64

package mem

// Cast views files' little-endian bytes as numbers, so a big-endian processor would read every sample wrongly.
const _ int = "tomogl runs only on little-endian processors"
