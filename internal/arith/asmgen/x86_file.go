package main

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"path/filepath"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// generateAMD64 returns the AVX2 and AVX-512 functions and their declarations.
func generateAMD64() ([]file, error) {
	shared := &x86File{tables: map[string]operand.Mem{}}
	avx2, avx512 := x86{"AVX2", 32, shared}, x86{"AVX512", 64, shared}
	for _, m := range []x86{avx2, avx512} {
		generateFFT(m)
		m.generateKernels()
		m.generateCone()
		m.generateTransposes()
	}
	avx2.generateNormalise()
	avx2.generateQuantise()

	assembly, err := printAvo()
	return []file{
		{"kernels_amd64.s", assembly},
		{"kernels_amd64.go", []byte("package vector\n" + shared.stubs.String())},
	}, err
}

// printAvo returns the code in avo's global context, which it prints only to a
// file that a flag names.
func printAvo() ([]byte, error) {
	folder, err := os.MkdirTemp("", "asmgen")
	if err != nil {
		return nil, err
	}
	path := filepath.Join(folder, "out.s")
	if err = flag.CommandLine.Parse([]string{"-out", path}); err == nil {
		build.Generate()
	}
	assembly, readErr := os.ReadFile(path)
	_, assembly, _ = bytes.Cut(assembly, []byte("\n\n")) // avo's header holds that path
	return assembly, errors.Join(err, readErr, os.RemoveAll(folder))
}
