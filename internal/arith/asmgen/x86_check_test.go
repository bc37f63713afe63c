package main

import (
	"strings"
	"testing"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

func TestAFunctionMayUseOnlyItsOwnInstructionSet(t *testing.T) {
	for _, c := range []struct {
		name  string
		write func(*build.Context)
		want  string
	}{
		{"fAVX2", func(c *build.Context) { c.VADDPS(reg.Y0, reg.Y1, reg.Y15) }, ""},
		{"fAVX2", func(c *build.Context) { c.VADDPS(reg.Y0, reg.Y1, reg.Y16) }, "the register Y16"},
		{"fFMA", func(c *build.Context) { c.VADDPS(reg.X31, reg.X1, reg.X2) }, "the register X31"},
		{"fAVX2", func(c *build.Context) { c.VPXORD(reg.Y0, reg.Y1, reg.Y2) }, "AVX512"},
		{"fAVX2", func(c *build.Context) { c.VFMADD231PS(reg.Y0, reg.Y1, reg.Y2) }, "FMA3"},
		{"fAVX512", func(c *build.Context) { c.VPXORD(reg.Y0, reg.Y1, reg.Y16) }, ""},
		{"fAVX512", func(c *build.Context) { c.VPDPWSSD(reg.Z0, reg.Z1, reg.Z2) }, "AVX512VNNI"},
		{"fVNNI", func(c *build.Context) { c.VPERMB(reg.Z0, reg.Z1, reg.Z2) }, "AVX512VBMI"},
		{"f", func(*build.Context) {}, "does not end in"},
	} {
		context := build.NewContext()
		context.Function(c.name)
		c.write(context)
		file, err := context.Result()
		if err != nil {
			t.Fatal(err)
		}
		err = checkInstructionSet(file.Functions()[0])
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gives %v, want %q", c.name, err, c.want)
		}
	}
}
