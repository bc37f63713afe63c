package staging

import (
	"os"

	"golang.org/x/sys/unix"
)

// exchange swaps two names in one step. It is a variable so that tests can do without.
var exchange = func(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }

func special(string) bool { return false }

// Reserve would give a part of a file its blocks, which pays only on Linux.
func Reserve(*os.File, int64, int64) {}
