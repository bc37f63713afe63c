package main

import (
	"fmt"
	"go/types"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"
)

// neon writes arm64 code, for which there is no avo. Go's assembler lacks most
// vector arithmetic, so those instructions are written as words, with their
// names beside them.
type neon struct {
	text, stubs strings.Builder
	signature   *gotypes.Signature
	integers    int // general registers in use
	labels      int
	values      int  // vector values made so far
	lone        bool // loads and stores move one lane
}

// neonValue is the n-th vector value of a function. Values take the registers in
// turn, so one lasts until 31 more have been made; the last register holds a parameter.
type neonValue int

const (
	turns             = 31
	parameterValue    = neonValue(-1)
	neonLocals        = 512 // bytes in every frame
	scratchR, firstR  = 0, 1
	lastUsableInteger = 15
)

func (m *neon) line(format string, args ...any) { fmt.Fprintf(&m.text, "\t"+format+"\n", args...) }

// word writes an instruction on three vector registers that the assembler lacks.
func (m *neon) word(name string, code uint32, d, n, r int) {
	m.line("WORD $0x%08x // %s v%d.4s, v%d.4s, v%d.4s", code|uint32(r<<16|n<<5|d), name, d, n, r)
}

func (m *neon) function(name, signature string, body func()) {
	fmt.Fprintf(&m.stubs, "\n//go:noescape\nfunc %sNEON%s\n", name, signature)
	parsed, err := gotypes.ParseSignature("func" + avoTypes.Replace(signature))
	if err != nil {
		panic(err)
	}
	m.signature, m.integers, m.values = parsed, firstR, 0
	fmt.Fprintf(&m.text, "\n// func %sNEON%s\nTEXT ·%sNEON(SB), 0, $%d-%d\n", name, signature, name, neonLocals, parsed.Bytes())
	body()
	m.line("RET")
}

func (m *neon) bytes() int { return 16 }

func (m *neon) newInteger() string {
	if m.integers > lastUsableInteger {
		panic("out of general registers")
	}
	m.integers++
	return fmt.Sprint("R", m.integers-1)
}

// argument loads a parameter, or a part of one, into a new general register.
func (m *neon) argument(component gotypes.Component) string {
	basic, err := component.Resolve()
	if err != nil {
		panic(err)
	}
	r, move := m.newInteger(), "MOVD"
	if kind := basic.Type.Kind(); kind == types.Uint32 || kind == types.Float32 {
		move = "MOVWU"
	}
	m.line("%s %s, %s", move, basic.Addr.Asm(), r)
	return r
}

func (m *neon) integer(name string) string { return m.argument(m.signature.Params().Lookup(name)) }
func (m *neon) base(slice string) register {
	return m.argument(m.signature.Params().Lookup(slice).Base())
}
func (m *neon) length(slice string) register {
	return m.argument(m.signature.Params().Lookup(slice).Len())
}

func (m *neon) parameter(name string) value {
	m.line("VDUP %s, V%d.S4", m.integer(name), turns)
	return parameterValue
}

// scaled overwrites r, which no caller uses again, since registers are few.
func (m *neon) scaled(r register, factor int) register {
	m.line("LSL $%d, %s", log2(factor), r)
	return r
}

func (m *neon) sum(a, b register) register {
	r := m.newInteger()
	m.line("ADD %s, %s, %s", b, a, r)
	return r
}

func (m *neon) advance(r register, bytes int) { m.line("ADD $%d, %s", bytes, r) }
func (m *neon) advanceBy(r, bytes register)   { m.line("ADD %s, %s", bytes, r) }

func (m *neon) while(a, b register, body func()) {
	m.labels++
	label := m.labels
	m.line("B test%d\n\nloop%d:", label, label)
	body()
	fmt.Fprintf(&m.text, "\ntest%d:\n", label)
	m.line("CMP %s, %s", b, a)
	m.line("BLO loop%d", label)
}

func (m *neon) newValue() (neonValue, int) {
	m.values++
	return neonValue(m.values - 1), (m.values - 1) % turns
}

// holder returns the register that holds v.
func (m *neon) holder(v value) int {
	n := v.(neonValue)
	if n == parameterValue {
		return turns
	}
	if m.values-int(n) > turns {
		panic("a vector is used after its register was taken")
	}
	return int(n) % turns
}

func (m *neon) load(address register, offset int) value {
	v, r := m.newValue()
	m.line("%s %d(%s), F%d", pick(m.lone, "FMOVS", "FMOVQ"), offset, address, r)
	return v
}

func (m *neon) splat(address register, offset int) value {
	v, r := m.newValue()
	m.line("ADD $%d, %s, R%d", offset, address, scratchR)
	m.line("VLD1R (R%d), [V%d.S4]", scratchR, r)
	return v
}

func (m *neon) store(address register, offset int, v value) {
	m.line("%s F%d, %d(%s)", pick(m.lone, "FMOVS", "FMOVQ"), m.holder(v), offset, address)
}

func (m *neon) arithmetic(name string, code uint32, a, b value) value {
	n, r := m.holder(a), m.holder(b)
	v, d := m.newValue()
	m.word(name, code, d, n, r)
	return v
}

func (m *neon) add(a, b value) value { return m.arithmetic("fadd", 0x4e20d400, a, b) }
func (m *neon) sub(a, b value) value { return m.arithmetic("fsub", 0x4ea0d400, a, b) }
func (m *neon) mul(a, b value) value { return m.arithmetic("fmul", 0x6e20dc00, a, b) }
