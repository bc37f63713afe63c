package textfile_test

import (
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/format/textfile"
)

func TestDecode(t *testing.T) {
	for name, data := range map[string]string{
		"UTF-8":              "1°\n2\n",
		"UTF-8 with a mark":  "\xef\xbb\xbf1°\r\n2\r\n",
		"Latin-1, old Mac":   "1\xb0\r2\r",
		"UTF-16":             "\xff\xfe1\x00\xb0\x00\r\x00\n\x002\x00\r\x00\n\x00",
		"UTF-16, big-endian": "\xfe\xff\x001\x00\xb0\x00\n\x002\x00\n",
	} {
		if got := textfile.Decode([]byte(data)); got != "1°\n2\n" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

// A config file may have its first accent in a path, after pages of comments.
func TestAnAccentMayComeAnywhere(t *testing.T) {
	for length := range 2100 {
		start := strings.Repeat("#", length)
		for _, end := range []string{"", "\n", start} {
			for _, accent := range []string{"é", "\xe9"} {
				if got := textfile.Decode([]byte(start + accent + end)); got != start+"é"+end {
					t.Fatalf("%q after %d bytes and before %d gives %q", accent, length, len(end), strings.Trim(got, "#"))
				}
			}
		}
	}
}
