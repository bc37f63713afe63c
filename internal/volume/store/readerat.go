package store

// ReadAt implements [io.ReaderAt], for libraries that parse a file. A short file is an error that names it.
func (f *File) ReadAt(dst []byte, offset int64) (int, error) {
	if err := f.Read(dst, offset); err != nil {
		return 0, err
	}
	return len(dst), nil
}
