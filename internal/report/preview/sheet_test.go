package preview

import "testing"

func TestASheetKeepsToItsMemory(t *testing.T) {
	const memory, width = 1 << 20, 128
	slice := make([]float32, width*width)
	for i := range slice {
		slice[i] = float32(i)
	}
	for count, whole := range map[int]bool{1: true, 5: true, 60: true, 9999: false} {
		s := NewSheet(count, memory)
		for range count {
			s.Add("center 1234.5678", slice, width, "1/cm")
		}
		bytes := len(s.Picture().Pix)
		for _, p := range s.panels {
			bytes += 4 * len(p.values)
		}
		if bytes > memory || (len(s.panels) == count) != whole || len(s.panels) != divideUp(count, s.Every()) {
			t.Errorf("of %d slices, %d are shown in %d bytes", count, len(s.panels), bytes)
		}
	}
}
