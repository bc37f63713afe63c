package mem

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// HasScratch reports whether [NewScratch] works on this system.
const HasScratch = true

// Scratch is the [Allocator] whose memory is files without names, which the system pages in and out. It starts as zeros.
type Scratch struct {
	dir   string
	stop  chan struct{}
	mutex sync.Mutex
	maps  [][]byte
}

// NewScratch returns the allocator of files in a folder, of which about so many bytes stay resident. It must be closed.
func NewScratch(dir string, resident int64) *Scratch {
	s := &Scratch{dir: dir, stop: make(chan struct{})}
	go s.trim(mappedBytes() + resident)
	return s
}

// Allocate implements [Allocator].
func (s *Scratch) Allocate(n int) (data []byte, done func(), err error) {
	file, err := os.CreateTemp(s.dir, ".tomogl-scratch-")
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	// A full disk must show now: later it would kill the process.
	if err = unix.Fallocate(int(file.Fd()), 0, 0, int64(n)); errors.Is(err, unix.EOPNOTSUPP) {
		err = file.Truncate(int64(n))
	}
	if err = errors.Join(err, os.Remove(file.Name())); err == nil {
		data, err = unix.Mmap(int(file.Fd()), 0, n, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if err != nil {
		return nil, nil, err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.maps = append(s.maps, data)
	return data, func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.maps = slices.DeleteFunc(s.maps, func(other []byte) bool { return &other[0] == &data[0] })
		release(data)
	}, nil
}

// trim hands the pages back to the system's cache whenever the process holds too many. They keep their contents.
func (s *Scratch) trim(limit int64) {
	ticker := time.NewTicker(2 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-s.stop:
			return
		case <-ticker.C:
		}
		if mappedBytes() > limit {
			s.mutex.Lock()
			for _, data := range s.maps {
				_ = unix.Madvise(data, unix.MADV_DONTNEED) // the system drops them anyway when it is short
			}
			s.mutex.Unlock()
		}
	}
}

// mappedBytes returns how much of files the process has resident, or 0 if the system does not tell.
func mappedBytes() int64 {
	var size, resident, mapped int64
	text, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(text), &size, &resident, &mapped)
	return mapped * int64(os.Getpagesize())
}

// Close ends the watch on the resident size. Memory that is still in use stays valid.
func (s *Scratch) Close() { close(s.stop) }
