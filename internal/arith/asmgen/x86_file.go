package main

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"path/filepath"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/pass"
)

// printAvo returns the code in avo's global context, which it prints only to a
// file that a flag names.
func printAvo() ([]byte, error) {
	folder, err := os.MkdirTemp("", "asmgen")
	if err != nil {
		return nil, err
	}
	path := filepath.Join(folder, "out.s")
	pass.Compile = pass.Concat(pass.Compile, pass.FunctionPass(checkInstructionSet))
	if err = flag.CommandLine.Parse([]string{"-out", path}); err == nil {
		build.Generate()
	}
	assembly, readErr := os.ReadFile(path)
	_, assembly, _ = bytes.Cut(assembly, []byte("\n\n")) // avo's header holds that path
	return assembly, errors.Join(err, readErr, os.RemoveAll(folder))
}
