package limits

// Resources are what one run may use. They are passed down to whatever starts
// goroutines or holds memory, so runs in one process do not share them.
type Resources struct {
	// Threads is the most goroutines of any parallel loop.
	Threads int
	// Memory is the budget in bytes. It falls below what was granted as parts are set aside.
	Memory  int64
	granted int64
}

// Granted returns the budget that the user knows of.
func (r Resources) Granted() int64 { return max(r.granted, r.Memory) }

// ToLeave returns the budget to ask for, in whole MiB, so that some bytes are left after as large a share is set aside.
func (r Resources) ToLeave(bytes int64) int64 {
	const mebibyte = 1 << 20
	if r.granted > r.Memory {
		bytes = int64(float64(bytes) * float64(r.granted) / float64(max(1, r.Memory)))
	}
	return (bytes + mebibyte - 1) / mebibyte * mebibyte
}

// Grant returns the resources that were asked for, with the process's own in place of zeros.
func Grant(threads int, memory int64) Resources {
	if threads == 0 {
		threads = Threads()
	}
	if memory == 0 {
		memory = Budget()
	}
	return Resources{threads, memory, memory}
}
