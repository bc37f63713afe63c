package mem_test

import (
	"testing"

	"github.com/tomogl/tomogl/internal/sys/mem"
)

func TestAKeeperLendsEachBufferToOneAtATime(t *testing.T) {
	var keeper mem.Keeper
	defer keeper.Free()
	a, b := mem.Buffer{From: &keeper}, mem.Buffer{From: &keeper}
	defer b.Free()
	defer a.Free()
	first, _ := a.Bytes(1 << 20)
	first[0] = 7
	a.Free()
	again, _ := a.Bytes(1 << 20)
	other, _ := b.Bytes(1 << 20)
	if again[0] != 7 || &other[0] == &again[0] {
		t.Errorf("the second use finds %d, at %p beside %p", again[0], again, other)
	}
}
