package mem

import (
	"slices"
	"sync"
)

// Keeper is the [Allocator] that holds on to what is released, so that a repeated run need not fetch its pages again.
// The zero value is ready for use.
type Keeper struct {
	mutex sync.Mutex
	idle  [][]byte
	held  int
}

// keptBytes is the most that a Keeper holds idle.
const keptBytes = 1 << 30

// Allocate implements [Allocator]. A size that it does not hold is the start of another kind of run.
func (k *Keeper) Allocate(n int) (data []byte, done func(), err error) {
	if data = k.take(n); data == nil {
		k.Free()
		data, err = allocate(n)
	}
	return data, func() { k.keep(data) }, err
}

func (k *Keeper) take(n int) (data []byte) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if i := slices.IndexFunc(k.idle, func(idle []byte) bool { return len(idle) == n }); i >= 0 {
		data, k.held = k.idle[i], k.held-n
		k.idle = slices.Delete(k.idle, i, i+1)
	}
	return data
}

func (k *Keeper) keep(data []byte) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.held+len(data) > keptBytes {
		release(data)
		return
	}
	k.idle, k.held = append(k.idle, data), k.held+len(data)
}

// Free gives what is idle back to the system.
func (k *Keeper) Free() {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	for _, data := range k.idle {
		release(data)
	}
	k.idle, k.held = nil, 0
}
