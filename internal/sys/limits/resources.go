package limits

// Resources are what one run may use. They are passed down to whatever starts
// goroutines or holds memory, so runs in one process do not share them.
type Resources struct {
	// Threads is the most goroutines of any parallel loop.
	Threads int
	// Memory is the budget in bytes.
	Memory int64
}

// Grant returns the resources that were asked for, with the process's own in place of zeros.
func Grant(threads int, memory int64) Resources {
	if threads == 0 {
		threads = Threads()
	}
	if memory == 0 {
		memory = Budget()
	}
	return Resources{threads, memory}
}
