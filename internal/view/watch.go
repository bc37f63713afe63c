package view

import (
	"os"
	"path/filepath"
	"sync"
	"time"
)

// watch notices that some files have been changed, replaced or removed.
type watch struct {
	mutex   sync.Mutex
	seen    map[string]os.FileInfo // nil for one that is absent
	changes int
	next    time.Time // before which it does not look again
}

// add watches some more files. A folder that holds several is watched too, since it may gain others.
func (w *watch) add(files []string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.seen == nil {
		w.seen = map[string]os.FileInfo{}
	}
	held := map[string]int{}
	for _, file := range files {
		paths, folder := []string{file}, filepath.Dir(file)
		if held[folder]++; held[folder] == 2 {
			paths = append(paths, folder)
		}
		for _, path := range paths {
			if _, known := w.seen[path]; !known {
				w.seen[path], _ = os.Stat(path)
			}
		}
	}
}

// version returns a number that rises when a file has changed.
func (w *watch) version() int {
	const rest = 10 // times as long as a look takes, which for a large store is long
	w.mutex.Lock()
	defer w.mutex.Unlock()
	start, changed := time.Now(), false
	if start.Before(w.next) {
		return w.changes
	}
	for path, then := range w.seen {
		now, _ := os.Stat(path)
		if !unchanged(then, now) {
			w.seen[path], changed = now, true
		}
	}
	if changed {
		w.changes++
	}
	w.next = time.Now().Add(rest * time.Since(start))
	return w.changes
}

func unchanged(then, now os.FileInfo) bool {
	if then == nil || now == nil {
		return then == nil && now == nil
	}
	return os.SameFile(then, now) && then.Size() == now.Size() && then.ModTime().Equal(now.ModTime())
}
