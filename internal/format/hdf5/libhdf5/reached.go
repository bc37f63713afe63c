package libhdf5

// reached holds the other files that the question in hand has led to. None of them may be overwritten.
var reached []string

func note(name, from string) (string, bool) {
	found, ok := Locate(name, from)
	if ok {
		reached = append(reached, found)
	}
	return found, ok
}

// noteLink is called for each external link on a path.
func noteLink(from, _, to, _ *byte, _, _, _ uintptr) uintptr {
	reached = append(reached, goString(from))
	note(goString(to), goString(from))
	return 0
}

// noteSources notes the files from which the library takes a dataset's samples without telling.
func noteSources(dataset hid, seen map[Object]bool) {
	creation := h5dGetCreatePlist(dataset)
	defer release(creation)
	own := fileOf(dataset)
	for _, raw := range rawFiles(creation) {
		note(raw.Name, own)
	}
	for i := range mappingCount(creation) {
		source, ok := sourceOf(creation, i), true
		if source.File == "." {
			source.File = own
		} else {
			source.File, ok = note(source.File, own)
		}
		if !ok || seen[source] {
			continue
		}
		seen[source] = true
		if f, err := openFile(source.File); err == nil {
			id := h5dOpen(f.id, source.Path, objectAccess)
			noteSources(id, seen)
			release(id, f.id)
		}
	}
}
