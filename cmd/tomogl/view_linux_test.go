package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

// view starts a viewer that ends with the test, and returns it with the first line that it prints.
func (w workplace) view(line string) (*exec.Cmd, string) {
	w.Helper()
	server := exec.Command(program, strings.Fields("view "+line)...)
	server.Dir, server.Env = w.dir, append(os.Environ(), w.env...)
	stdout, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		w.Fatal(err)
	}
	w.Cleanup(func() {
		if sent, ended := server.Process.Signal(os.Interrupt), server.Wait(); sent != nil || ended != nil {
			w.Error(sent, ended)
		}
	})
	address, _ := bufio.NewReader(stdout).ReadString('\n')
	return server, strings.TrimSpace(address)
}

func TestTheViewerStaysWithinItsMemory(t *testing.T) {
	w := newWorkplace(t)
	// Most rows are holes in the file, which read as zeros and take no disk.
	w.python(`
a = np.memmap("a.raw", "f4", "w+", shape=(1344, 512, 1024))
a[::61] = 0.01 * np.sqrt(np.maximum(0, 300**2 - (np.arange(1024) - 511.5)**2))`)
	const budget = 256 // MiB, a tenth of the scan
	server, address := w.view(fmt.Sprintf("a.raw --no-browser --backend cpu --memory %dMiB --shape 1344,512,1024 --input-dtype float32 "+
		"--axes row,angle,column --signal attenuation --pixel-size 1um --energy 25keV --propagation-distance 10mm", budget))
	ask := func(route, request string, args ...any) string {
		response, err := http.Post(strings.Replace(address, "?token=", "", 1)+"/"+route, "", strings.NewReader(fmt.Sprintf(request, args...)))
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		if err != nil || response.StatusCode != http.StatusOK {
			t.Fatalf("%s %s: %v %.300s", route, request, err, answer)
		}
		return string(answer)
	}
	for row := 0; row < 1344; row += 31 {
		ask("slice", `{"row": %d}`, row)
		ask("frames", `{"row": %d, "view": %d, "corrected": %v}`, row, row/3, row%2 == 0)
	}
	for _, more := range []string{`"tilt": "0.5"`, `"phase": "paganin", "delta-beta": "50"`, `"rings": "all", "hardening": "auto"`, `"shifts": "auto"`} {
		ask("slice", `{"settings": {%s}}`, more)
	}
	ask("run", `{"settings": {"size": "96", "views": "::8"}, "path": "out.npy"}`)
	for strings.Contains(ask("status", "{}"), `"running"`) {
		time.Sleep(50 * time.Millisecond)
	}
	for axis := range 3 {
		ask("plane", `{"axis": %d, "index": 9}`, axis)
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.Process.Pid))
	if err != nil {
		t.Fatal(err)
	}
	peak, _ := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	if t.Logf("the peak is %d MiB", peak>>10); peak>>10 > budget {
		t.Errorf("the peak is %d MiB, with a budget of %d", peak>>10, budget)
	}
}

func TestTheBrowserIsGivenNoTokenThatOthersCouldRead(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.npy --rows 1 --columns 32 --views 30")
	script := "#!/bin/sh\n{ echo \"$1\"; stat -c %a \"${1#file://}\"; cat \"${1#file://}\"; } >seen && mv seen opened\n"
	if err := os.WriteFile(w.path("xdg-open"), []byte(script), 0o777); err != nil {
		t.Fatal(err)
	}
	w.env = []string{"DISPLAY=:999", "PATH=" + w.dir + ":" + os.Getenv("PATH")}
	_, address := w.view("a.npy --backend cpu")
	for deadline := time.Now().Add(time.Minute); !w.exists("opened") && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	seen := strings.SplitN(string(w.read("opened")), "\n", 3)
	if strings.Contains(seen[0], "token") || seen[1] != "600" || !strings.Contains(seen[2], address) {
		t.Errorf("for %s the browser got %q", address, seen)
	}
	port := regexp.MustCompile(`^http://127\.0\.0\.1:(\d+)/\?token=\w+$`).FindStringSubmatch(address)[1]
	w.expect(2, "view a.npy --backend cpu --port "+port, "choose another")
}

func TestWhatCannotBeViewedIsRefusedAtOnce(t *testing.T) {
	w := newWorkplace(t)
	w.write("junk.h5", []byte("not a scan"))
	w.save("a.npy", make([]float32, 8), 2, 2, 2)
	w.save("b.npy", make([]float32, 4), 2, 2)
	for line, phrase := range map[string]string{
		"": "INPUT is missing", "missing.h5": "missing.h5", "junk.h5": "junk.h5", "a.npy b.npy": "view each alone",
		"a.npy missing.npy": "missing.npy", "a.npy a.npy a.npy": "too many", "a.npy --port 70000": "--port",
	} {
		w.expect(2, "view --no-browser --backend cpu "+line, phrase)
	}
}
