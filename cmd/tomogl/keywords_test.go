package main

import (
	"flag"
	"os"
	"testing"

	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/tools/worker"
)

var update = flag.Bool("update", false, "write python/tomogl/_keywords.py")

func TestPythonsKeywordsAreCurrent(t *testing.T) {
	const module = "../../python/tomogl/_keywords.py"
	var functions []worker.Function
	for _, name := range []string{"recon", "prepare", "project", "center", "info", "compare"} {
		cmd, _, err := rootCommand().Find([]string{name})
		if err != nil {
			t.Fatal(err)
		}
		f := worker.Function{Name: name}
		for _, row := range setting.Table() {
			if bound := cmd.Flags().Lookup(row.Name); setting.RowOf(bound) != nil && !bound.Hidden {
				f.Rows = append(f.Rows, row)
			}
		}
		functions = append(functions, f)
	}
	want := worker.Keywords(functions)
	if *update {
		if err := os.WriteFile(module, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(module); err != nil || string(got) != want {
		t.Errorf("%s is stale: run go test ./cmd/tomogl -run Keywords -update (%v)", module, err)
	}
}
