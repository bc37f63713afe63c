package main

import (
	"fmt"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// x86 writes amd64 code through avo, for vectors of one width.
type x86 struct {
	suffix string
	width  int // bytes
	*x86File
}

// x86File is what the functions of all widths share.
type x86File struct {
	stubs  strings.Builder
	labels int
	tables map[string]Mem
}

// avoTypes spells the types of package vector for avo, which knows only Go's own.
var avoTypes = strings.NewReplacer("Point", "[32]float32", "Samples", "[32]int16", "Twiddle", "[3][2]float32",
	"Keys", "[16]uint64", "Exchange", "[4]uint16", "*Taps", "*int32", "[]Taps", "[]int32", "*Fan", "*int32", "*Axis", "*int32", "*Down", "*int32", "*Pitch", "*int",
	"[]Ray", "[]int32", "*Crossing", "*int32", "*Stretch", "*int32",
	"*Pixels", "*int32", "*View", "*int32", "*Plane", "*int32", "*Rays", "*int32", "*Column", "*int32")

func (m x86) function(name, signature string, body func()) {
	fmt.Fprintf(&m.stubs, "\n//go:noescape\nfunc %s%s%s\n", name, m.suffix, signature)
	TEXT(name+m.suffix, 0, "func"+avoTypes.Replace(signature))
	body()
	VZEROUPPER()
	RET()
}

func (m x86) bytes() int { return m.width }
func (m x86) lanes() int { return m.width / 4 }
func (m x86) wide() bool { return m.width == 64 }

func (m x86) vector() reg.VecVirtual {
	switch m.width {
	case 64:
		return ZMM()
	case 32:
		return YMM()
	}
	return XMM()
}

// do writes an instruction whose last operand is a new vector, and returns that.
func (m x86) do(instruction func(...Op), operands ...Op) reg.VecVirtual {
	result := m.vector()
	instruction(append(operands, result)...)
	return result
}

// table returns a constant vector whose 32-bit lane i is lane(i).
func (m x86) table(name string, lane func(i int) uint32) Mem {
	if _, ok := m.tables[name]; !ok {
		m.tables[name] = GLOBL(name, RODATA|NOPTR)
		for i := range 16 {
			DATA(4*i, U32(lane(i)))
		}
	}
	return m.tables[name]
}

// constant returns a vector in memory with the same bits in every lane.
func (m x86) constant(bits uint32) Mem {
	return m.table(fmt.Sprintf("all%08x", bits), func(int) uint32 { return bits })
}

func at(address register, offset int) Mem {
	if d, is := address.(indexed); is {
		return Mem(d).Offset(offset)
	}
	return Mem{Base: address.(reg.Register), Disp: offset}
}

func (m x86) integer(name string) reg.Register { return Load(Param(name), GP64()) }

func (m x86) base(slice string) register   { return Load(Param(slice).Base(), GP64()) }
func (m x86) length(slice string) register { return Load(Param(slice).Len(), GP64()) }

// argument returns the address of a scalar parameter.
func argument(name string) Mem {
	basic, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

func (m x86) parameter(name string) value { return m.do(VBROADCASTSS, argument(name)) }

// splatInteger returns the low 32 bits of an integer parameter in every lane.
func (m x86) splatInteger(name string) reg.VecVirtual {
	word, low := GP64(), XMM()
	if name == "keep" {
		MOVL(argument(name), word.As32())
	} else {
		MOVQ(argument(name), word)
	}
	VMOVD(word.As32(), low)
	return m.do(VPBROADCASTD, low)
}

func (m x86) scaled(r register, factor int) register {
	result := GP64()
	IMUL3Q(I32(factor), r.(Op), result)
	return result
}

func (m x86) sum(a, b register) register {
	result := GP64()
	LEAQ(Mem{Base: a.(reg.Register), Index: b.(reg.Register), Scale: 1}, result)
	return result
}

func (m x86) advance(r register, bytes int) { ADDQ(I32(bytes), r.(Op)) }
func (m x86) advanceBy(r, bytes register)   { ADDQ(bytes.(Op), r.(Op)) }

func (m x86) while(a, b register, body func()) {
	m.labels++
	top, test := fmt.Sprint("loop", m.labels), fmt.Sprint("test", m.labels)
	JMP(LabelRef(test))
	Label(top)
	body()
	Label(test)
	CMPQ(a.(Op), b.(Op))
	JB(LabelRef(top))
}

// over loops over a slice whose elements have that size, stride bytes at a time.
func (m x86) over(slice string, size, stride int, body func(p register)) {
	p := m.base(slice)
	m.while(p, m.sum(p, m.scaled(m.length(slice), size)), func() {
		body(p)
		m.advance(p, stride)
	})
}

func (m x86) load(address register, offset int) value {
	return m.do(pick(m.lanes() == 1, VMOVSS, VMOVUPS), at(address, offset))
}
func (m x86) splat(address register, offset int) value {
	return m.do(VBROADCASTSS, at(address, offset))
}
func (m x86) store(address register, offset int, v value) {
	pick(m.lanes() == 1, VMOVSS, VMOVUPS)(v.(Op), at(address, offset))
}
func (m x86) add(a, b value) value { return m.do(VADDPS, b.(Op), a.(Op)) }
func (m x86) sub(a, b value) value { return m.do(VSUBPS, b.(Op), a.(Op)) }
func (m x86) mul(a, b value) value { return m.do(VMULPS, b.(Op), a.(Op)) }

// and and or serve both widths, whose integer instructions have different names.
func (m x86) and(a, b Op) reg.VecVirtual { return m.do(VANDPS, a, b) }
func (m x86) or(a, b Op) reg.VecVirtual  { return m.do(VORPS, a, b) }

// stack returns the address of that much room in the frame, on a cache line.
func stack(bytes int) reg.Register {
	address := GP64()
	LEAQ(AllocLocal(bytes+64).Offset(63), address)
	ANDQ(I8(-64), address)
	return address
}
