package release

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestARunWithCorrectedArithmeticIsNotResumed(t *testing.T) {
	if recording() {
		t.Skip("the release resumes it")
	}
	dir := t.TempDir()
	check(t, os.CopyFS(filepath.Join(dir, "stored"), os.DirFS(filepath.Join(data, "stored"))))
	check(t, os.Chtimes(filepath.Join(dir, "stored", "scan.h5"), scanTime, scanTime))
	args := strings.Fields(correctedRun)
	o := run(t, command(dir, nil, append(args, "--resume")...))
	if o.status != 2 || !strings.Contains(o.stderr, "other arithmetic for --rings all; to discard") {
		t.Errorf("status %d\n%s", o.status, o.stderr)
	}
	if o = run(t, command(dir, nil, args...)); o.status != 2 || !strings.Contains(o.stderr, "--overwrite") {
		t.Errorf("repeated, status %d\n%s", o.status, o.stderr)
	}
	if o = run(t, command(dir, nil, append(args, "--overwrite")...)); o.status != 0 {
		t.Errorf("afresh, status %d\n%s", o.status, o.stderr)
	}
}
