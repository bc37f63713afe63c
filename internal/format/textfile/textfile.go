// Package textfile reads text as editors and spreadsheets save it.
package textfile

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest file that Read accepts.
const MaxBytes = 64 << 20

// Read returns the text of a file, as [Decode] gives it.
func Read(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > MaxBytes {
		return "", fmt.Errorf("%s is over %d MiB, which is too large for a text file", path, MaxBytes>>20)
	}
	text := Decode(data)
	if strings.ContainsRune(text, 0) {
		return "", fmt.Errorf("%s is not plain text: save it as text or CSV, in UTF-8", path)
	}
	return text, nil
}

// Decode returns data as UTF-8 with "\n" line ends. A byte-order mark selects
// UTF-8 or UTF-16. Without one, data that is not valid UTF-8 is Windows-1252,
// which includes Latin-1.
func Decode(data []byte) string {
	fallback := unicode.UTF8.NewDecoder()
	if !utf8.Valid(data) {
		fallback = charmap.Windows1252.NewDecoder()
	}
	// These decoders put U+FFFD for what they cannot read, and never fail.
	text, _, _ := transform.Bytes(unicode.BOMOverride(fallback), data)
	return strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(string(text))
}
