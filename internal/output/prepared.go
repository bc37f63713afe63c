package output

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"slices"
)

// preparedVersion is the latest of a prepared scan's facts. A scan has the earliest that holds all of them.
const preparedVersion = 2

// preparedMark is the last key of a prepared scan's metadata. So the end of a file shows it, however many angles go before.
const preparedMark = `"tomogl_prepared":`

// ReadFacts returns [Spec.Facts] of the prepared scan at path, its shape, and whether this version can read them.
// The facts are nil if it is no such scan.
func ReadFacts(path string) (facts json.RawMessage, shape []int, known bool) {
	j, ok := locate(path)
	if !ok || !endsWithMark(j.metadataPath()) {
		return nil, nil, false
	}
	m, ok := readMetadata(j.metadataPath())
	return m.Facts, m.Shape, ok && m.Prepared >= 1 && m.Prepared <= preparedVersion
}

func endsWithMark(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	end, _ := io.ReadAll(io.NewSectionReader(file, max(0, info.Size()-usualWindow), usualWindow))
	return bytes.Contains(end, []byte(preparedMark))
}

// HoldsImage reports whether the output at path can be a lone image, and not only a stack.
func HoldsImage(path string) bool {
	f, err := formatOf(path)
	return err == nil && f.slices == nil && !slices.Contains([]string{".h5", ".nrrd", ".mha", ".vgi"}, f.endings[0])
}
