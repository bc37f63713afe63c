// Package textfile reads text as editors and spreadsheets save it.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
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

// Decode returns data as UTF-8 with "\n" line ends. Its encoding is told as a browser tells it: UTF-8 or UTF-16 with a
// byte-order mark, UTF-8 without one, or Windows-1252, which includes Latin-1.
func Decode(data []byte) string {
	// The library looks at only 1024 bytes, and drops their last character. So it is shown the text from the first
	// byte that is not ASCII, with one character more.
	isASCII := func(r rune) bool { return r < utf8.RuneSelf }
	evidence := append(slices.Clip(bytes.TrimLeftFunc(data, isASCII)), '\n')
	encoding, _, _ := charset.DetermineEncoding(evidence, "text/plain")
	// Decoders put U+FFFD for what they cannot read, and never fail.
	text, _, _ := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), data)
	return strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(string(text))
}
