package mem

import "golang.org/x/sys/unix"

func allocate(n int) ([]byte, error) {
	data, err := unix.Mmap(-1, 0, n, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	// Huge pages cut page faults and TLB misses. The memory works without them.
	_ = unix.Madvise(data, unix.MADV_HUGEPAGE)
	return data, nil
}

func release(data []byte) {
	_ = unix.Munmap(data) // fails only for memory that allocate did not return
}
