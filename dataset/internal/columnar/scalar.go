package columnar

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/float16"

	"example.com/planner/dataset/internal/mem"
)

// A Scalar is a little-endian number of fixed width, as Arrow, Parquet and NumPy all store them.
type Scalar struct {
	Class Class
	Width int // bytes
	// Exponent scales an integer by 10^Exponent: decimals, and times into seconds.
	Exponent int
	// Seconds, if not 0, is the length of a unit longer than a second.
	Seconds float64
}

// A Class says how a scalar's bits are read.
type Class uint8

// The classes.
const (
	Signed Class = iota
	Unsigned
	Floating
	Decimal
)

func (s Scalar) String() string {
	return fmt.Sprintf("%s%d", [...]string{"int", "uint", "float", "decimal"}[s.Class], 8*s.Width)
}

// Wrap makes an array of the scalars in data. valid is a bitmap, or nil without nulls.
func (s Scalar) Wrap(data, valid []byte, nulls int) arrow.Array {
	return Wrap(&arrow.FixedSizeBinaryType{ByteWidth: s.Width}, len(data)/s.Width, data, valid, nulls)
}

// floats converts data into room, unless it already holds float64.
func (s Scalar) floats(data []byte, room *mem.Loan) []float64 {
	if s.Class == Floating && s.Width == 8 {
		return mem.ViewAs[float64](data)
	}
	dst := mem.Take[float64](room, len(data)/s.Width)
	switch {
	case s.Class == Decimal:
		for i := range dst {
			dst[i] = decimalValue(data[i*s.Width:][:s.Width], s.Exponent)
		}
	case s.Class == Floating && s.Width == 2:
		for i, bits := range mem.ViewAs[uint16](data) {
			dst[i] = halfValue(bits)
		}
	case s.Class == Floating:
		widen[float32](dst, data)
	default:
		if widenIntegers(dst, data, s); s.Exponent != 0 || s.Seconds != 0 {
			times, over := max(s.Seconds, 1), math.Pow10(-s.Exponent)
			for i := range dst {
				dst[i] = dst[i] * times / over
			}
		}
	}
	return dst
}

func widenIntegers[To int64 | float64](dst []To, data []byte, s Scalar) {
	converters := [2][9]func([]To, []byte){
		Signed:   {1: widen[int8, To], 2: widen[int16, To], 4: widen[int32, To], 8: widen[int64, To]},
		Unsigned: {1: widen[uint8, To], 2: widen[uint16, To], 4: widen[uint32, To], 8: widen[uint64, To]},
	}
	converters[s.Class][s.Width](dst, data)
}

func widen[From mem.Number, To int64 | float64](dst []To, data []byte) {
	for i, v := range mem.ViewAs[From](data)[:len(dst)] {
		dst[i] = To(v)
	}
}

// halfValue decodes a float16. The Arrow module reads subnormal ones wrongly.
func halfValue(bits uint16) float64 {
	if bits&0x7c00 == 0 {
		return math.Copysign(math.Ldexp(float64(bits&0x3ff), -24), float64(int16(bits)))
	}
	return float64(float16.FromLEBytes([]byte{byte(bits), byte(bits >> 8)}).Float32())
}

// decimalValue rounds a two's complement integer times 10^exponent.
func decimalValue(littleEndian []byte, exponent int) float64 {
	data := slices.Clone(littleEndian)
	slices.Reverse(data)
	n := new(big.Int).SetBytes(data)
	if data[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	v, _ := strconv.ParseFloat(n.String()+"e"+strconv.Itoa(exponent), 64) // out of range is ±Inf
	return v
}
