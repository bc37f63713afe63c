//go:build unix

package slurm

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var awkward = []string{
	"", "plain", "two words", "it's", `"`, `\`, "$(touch made)", "`touch made`", "; touch made", "$HOME", "~", "*", "{a,b}", "#", "100%j", "-n",
	"a\n#SBATCH --nodes=9\n", "\r\n", "\x1b[2J", "\xff\xfe", "µ 🦷", "$newline", "a\\\nb",
}

// through returns the words that a shell makes of a script's command, and the folder in which it runs.
func through(t *testing.T, shell, dir string, words []string) []string {
	t.Helper()
	j := Job{Dir: dir, Command: []Word{"sh", "-c", Quote(`printf '%s\0' "$PWD" "$@"`), "sh"}}
	for _, word := range words {
		j.Command = append(j.Command, Quote(word))
	}
	script := j.Script()
	if strings.ContainsAny(script, "\r\x1b") || strings.Contains(script, "\n#") {
		t.Errorf("sbatch would misread\n%s", script)
	}
	out, err := exec.Command(shell, "-c", script).Output()
	if err != nil {
		t.Fatalf("%v from\n%s", err, script)
	}
	return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
}

func TestWordsStayText(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Join(awkward[:16], "")+"\n")
	if err := os.Mkdir(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	for _, shell := range []string{"sh", "bash"} {
		if got, want := through(t, shell, dir, awkward), append([]string{dir}, awkward...); !slices.Equal(got, want) {
			t.Errorf("%s reads %q, want %q", shell, got, want)
		}
	}
	if made, _ := os.ReadDir(dir); len(made) > 0 {
		t.Errorf("a word ran as a command, and made %v", made)
	}
}

func TestEveryByteStaysText(t *testing.T) {
	var words []string
	for b := 1; b < 256; b++ {
		for _, next := range []byte{'\n', '\'', '\\', '7', 0x80} {
			words = append(words, string([]byte{byte(b), next}))
		}
	}
	if got := through(t, "sh", "/", words); !slices.Equal(got[1:], words) {
		t.Errorf("the shell reads %q", got)
	}
}

func TestOptions(t *testing.T) {
	for _, bad := range []string{"", "-p gpu", "--qos high", "file", "--comment=a\nb", "--=x"} {
		if CheckOption(bad) == nil {
			t.Errorf("%q passes for an option", bad)
		}
	}
	j := Job{Options: []string{"--requeue", "--job-name=" + Name("a b\n%j$(x).h5"), `--comment=a "b" #\`}, Dir: "/", Command: []Word{"true"}}
	want := "#!/bin/sh\n#SBATCH --requeue\n#SBATCH --job-name=a_b_j_x_.h5\n" + `#SBATCH --comment="a \"b\" #\\"` + "\nset -eu\ncd /\nexec true\n"
	if got := j.Script(); got != want {
		t.Errorf("the script is\n%s\nwant\n%s", got, want)
	}
}

func TestSubmit(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	if err := Available(); err == nil || !strings.Contains(err.Error(), "--dry-run") {
		t.Errorf("without sbatch: %v", err)
	}
	for body, want := range map[string]string{
		"echo 'Welcome to node 7'; echo '12;alpha'; echo slow >&2": "12 alpha slow",
		"echo 'invalid partition' >&2; exit 1":                     "invalid partition",
		"echo fine":                                                "no job number",
	} {
		if err := os.WriteFile(filepath.Join(dir, "sbatch"), []byte("#!/bin/sh\n"+body+"\n"), 0o777); err != nil {
			t.Fatal(err)
		}
		job, remarks, err := Submit(t.Context(), Job{Dir: "/"})
		got := job.ID + " " + job.Cluster + " " + remarks
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gives %q, want %q", body, got, want)
		}
	}
}
