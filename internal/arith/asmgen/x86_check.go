package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/reg"
)

// instructionSet is what the functions whose names have one suffix may use.
type instructionSet struct {
	extensions []string // as avo names them
	evex       bool     // has the masks, the vectors of 64 bytes and the registers from 16 up
}

var (
	withAVX2   = []string{"CMOV", "MMX+", "SSE", "SSE2", "AVX", "AVX2"}
	withFMA    = slices.Concat(withAVX2, []string{"FMA3"})
	withAVX512 = slices.Concat(withFMA, []string{"AVX512F", "AVX512BW", "AVX512DQ", "AVX512VL"})

	instructionSets = map[string]instructionSet{
		"AVX2": {withAVX2, false}, "FMA": {withFMA, false},
		"AVX512": {withAVX512, true}, "VNNI": {slices.Concat(withAVX512, []string{"AVX512VNNI"}), true},
	}
)

// checkInstructionSet refuses a function that needs more than its name says. Avo hands out all 32 vector registers to
// any function, and Go's assembler encodes whatever it is given, so neither would notice.
func checkInstructionSet(f *ir.Function) error {
	for suffix, set := range instructionSets {
		if !strings.HasSuffix(f.Name, suffix) {
			continue
		}
		for _, instruction := range f.Instructions() {
			if lacking := set.lacks(instruction); lacking != "" {
				return fmt.Errorf("%s: %s needs %s, which %s lacks", f.Name, instruction.Opcode, lacking, suffix)
			}
		}
		return nil
	}
	return fmt.Errorf("%s does not end in the name of an instruction set", f.Name)
}

// lacks names an extension or a register that the instruction needs and the set does not have.
func (s instructionSet) lacks(instruction *ir.Instruction) string {
	for _, extension := range instruction.ISA {
		if !slices.Contains(s.extensions, extension) {
			return extension
		}
	}
	for _, r := range instruction.Registers() {
		beyond := r.Kind() == reg.KindVector && (r.ID().Index() >= 16 || r.Size() > 32)
		if !s.evex && (beyond || r.Kind() == reg.KindOpmask) {
			return "the register " + r.Asm()
		}
	}
	return ""
}
