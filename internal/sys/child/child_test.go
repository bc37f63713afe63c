package child

import (
	"errors"
	"fmt"
	"os"
	"testing"
	"time"
)

// poisoned is set in a child that will crash at its next question.
var poisoned bool

var hoard [][]byte

var service = Service[string, string]{Name: "test", Answer: func(question string, data []byte) string {
	switch {
	case question == "crash" || poisoned:
		panic("crash")
	case question == "poison":
		poisoned = true
	case question == "wait":
		time.Sleep(leastTime + leastTime/10)
	case question == "folder":
		dir, _ := os.Getwd()
		return dir
	}
	for question == "hoard" {
		hoard = append(hoard, append(make([]byte, 0, 1<<20), data...))
	}
	copy(data, question)
	return fmt.Sprint(os.Getpid())
}}

func init() {
	fmt.Print("what another package prints ")
	service.Serve()
	fmt.Println("does no harm")
}

func TestAnswersComeFromAnotherProcess(t *testing.T) {
	defer service.Stop()
	data := make([]byte, 5)
	pid, err := service.Call("hello", data, 0)
	if err != nil || string(data) != "hello" || pid == fmt.Sprint(os.Getpid()) {
		t.Fatalf("got %q from process %s, and %v", data, pid, err)
	}
	t.Chdir(t.TempDir())
	here, _ := os.Getwd()
	if dir, err := service.Call("folder", nil, 0); err != nil || dir != here {
		t.Errorf("the child is in %s, and not in %s: %v", dir, here, err)
	}
}

func TestOnlyTheQuestionAtFaultFails(t *testing.T) {
	defer service.Stop()
	for _, step := range []struct {
		question string
		want     error
	}{{"crash", ErrCrash}, {"poison", nil}, {"hello", nil}, {"hoard", ErrMemory}, {"wait", nil}} {
		if _, err := service.Call(step.question, make([]byte, 1<<20), 0); !errors.Is(err, step.want) {
			t.Errorf("%s: got the error %v, want %v", step.question, err, step.want)
		}
	}
}

func TestLimitsRiseWithWhatIsRead(t *testing.T) {
	for _, c := range []struct {
		now  usage
		want int
	}{
		{usage{computing: 3 * time.Second, read: 10_000}, statusTime},
		{usage{resident: 300 << 20, read: 10_000}, statusMemory},
		{usage{computing: 20 * time.Second, resident: 3 << 30, read: 12 << 20}, 0}, // 100,000 virtual mappings
		{usage{computing: time.Hour, read: 1 << 40}, statusTime},                   // a loop that keeps reading
	} {
		if got := (allowance{}).judge(c.now); got != c.want {
			t.Errorf("%+v: got the status %d, want %d", c.now, got, c.want)
		}
	}
}
