package main

import "github.com/mmcloughlin/avo/operand"

// encoding is a vector instruction of arm64 without its registers, from the Arm Architecture Reference Manual.
// Go's assembler lacks nearly all of those for floating point, so they are written as words.
type encoding struct {
	operand.U32      // the bits, for lanes of 32 bits
	mnemonic         string
	sized            bool // whether wideLanes applies
	readsDestination bool
}

const (
	wideLanes      = 1 << 22 // selects lanes of 64 bits
	immediateShift = 16      // where a lane's number or a shift goes
)

// registerShifts says where the numbers of the destination and of the two sources go.
var registerShifts = [...]int{0, 5, 16}

func (e encoding) in(size int) encoding {
	if e.sized && size == doubleSize {
		e.U32 |= wideLanes
	}
	return e
}

func fixed(mnemonic string, bits int) encoding {
	return encoding{U32: operand.U32(bits), mnemonic: mnemonic}
}

func sized(mnemonic string, bits int) encoding {
	e := fixed(mnemonic, bits)
	e.sized = true
	return e
}

func updating(e encoding) encoding {
	e.readsDestination = true
	return e
}

var (
	fadd   = sized("fadd", 0x4e20d400)
	fsub   = sized("fsub", 0x4ea0d400)
	fmul   = sized("fmul", 0x6e20dc00)
	fdiv   = sized("fdiv", 0x6e20fc00)
	fmin   = sized("fmin", 0x4ea0f400)
	fmax   = sized("fmax", 0x4e20f400)
	fmla   = updating(sized("fmla", 0x4e20cc00))
	fmls   = updating(sized("fmls", 0x4ea0cc00))
	faddp  = sized("faddp", 0x6e20d400)
	fneg   = sized("fneg", 0x6ea0f800)
	fsqrt  = sized("fsqrt", 0x6ea1f800)
	frintm = sized("frintm", 0x4e219800)
	frintn = sized("frintn", 0x4e218800)
	fcmeq  = sized("fcmeq", 0x4e20e400)
	fcmge  = sized("fcmge", 0x6e20e400)
	fcmgt  = sized("fcmgt", 0x6ea0e400)

	addInts  = sized("add", 0x4ea08400)
	subInts  = sized("sub", 0x6ea08400)
	mulInts  = fixed("mul", 0x4ea09c00)
	addp     = sized("addp", 0x4ea0bc00)
	umaxp    = fixed("umaxp", 0x6ea0a400)
	cmltZero = sized("cmlt", 0x4ea0a800)

	andBits = fixed("and", 0x4e201c00)
	orr     = fixed("orr", 0x4ea01c00)
	eor     = fixed("eor", 0x6e201c00)
	mvn     = fixed("mvn", 0x6e205800)
	bit     = updating(fixed("bit", 0x6ea01c00))
	bif     = updating(fixed("bif", 0x6ee01c00))

	scvtf     = fixed("scvtf", 0x4e21d800)
	fcvtl     = fixed("fcvtl", 0x0e617800)
	fcvtl2    = fixed("fcvtl2", 0x4e617800)
	fcvtn     = fixed("fcvtn", 0x0e616800)
	fmovToInt = fixed("fmov", 0x9e660000)
	dupInt    = fixed("dup", 0x4e040c00)
)

// In these three, the immediate also tells the size of a lane.

func dupLane(size, lane int) encoding {
	return fixed("dup", 0x4e000400|(2*lane+1)*size<<immediateShift)
}

func shl(size, bits int) encoding  { return fixed("shl", 0x4f005400|(8*size+bits)<<immediateShift) }
func ushr(size, bits int) encoding { return fixed("ushr", 0x6f000400|(16*size-bits)<<immediateShift) }
