package dataset

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow/float16"
)

// A scalar is a little-endian number of fixed width, as Arrow, Parquet and NumPy all store them.
type scalar struct {
	class scalarClass
	width int // bytes
	// exponent scales an integer by 10^exponent: decimals, and times into seconds.
	exponent int
	// seconds, if not 0, is the length of a unit longer than a second.
	seconds float64
}

type scalarClass uint8

const (
	signed scalarClass = iota
	unsigned
	floating
	decimal
)

func (s scalar) String() string {
	return fmt.Sprintf("%s%d", [...]string{"int", "uint", "float", "decimal"}[s.class], 8*s.width)
}

func (s scalar) valid() bool {
	widths := [...][]int{{1, 2, 4, 8}, {1, 2, 4, 8}, {2, 4, 8}, {4, 8, 16, 32}}
	return slices.Contains(widths[s.class], s.width)
}

func (s scalar) isFloat64() bool { return s.class == floating && s.width == 8 }

// isInteger reports whether values can be used as integers without rounding.
func (s scalar) isInteger() bool { return s.class <= unsigned }

// floats converts data, which holds len(dst) values. Where they are 8 bytes wide it may be dst's own memory.
func (s scalar) floats(dst []float64, data []byte) {
	switch {
	case s.class == decimal:
		for i := range dst {
			dst[i] = decimalValue(reversed(data[i*s.width:][:s.width]), s.exponent)
		}
		return
	case s.class != floating:
		integers(dst, data, s)
	case s.width == 2:
		for i, bits := range viewAs[uint16](data) {
			dst[i] = halfValue(bits)
		}
	case s.width == 4:
		widen[float32](dst, data)
	default:
		copy(bytesOf(dst), data)
	}
	if s.exponent != 0 || s.seconds != 0 {
		times, over := max(s.seconds, 1), math.Pow10(-s.exponent)
		for i := range dst {
			dst[i] = dst[i] * times / over
		}
	}
}

// integers converts data of an integer class.
func integers[To int | int64 | float64](dst []To, data []byte, s scalar) {
	converters := [2][9]func([]To, []byte){
		{1: widen[int8, To], 2: widen[int16, To], 4: widen[int32, To], 8: widen[int64, To]},
		{1: widen[uint8, To], 2: widen[uint16, To], 4: widen[uint32, To], 8: widen[uint64, To]},
	}
	converters[s.class][s.width](dst, data)
}

func widen[From fixedWidth, To int | int64 | float64](dst []To, data []byte) {
	for i, v := range viewAs[From](data)[:len(dst)] {
		dst[i] = To(v)
	}
}

// halfValue decodes a float16. The Arrow library reads subnormal ones wrongly.
func halfValue(bits uint16) float64 {
	if bits&0x7c00 == 0 {
		return math.Copysign(math.Ldexp(float64(bits&0x3ff), -24), float64(int16(bits)))
	}
	return float64(float16.FromLEBytes([]byte{byte(bits), byte(bits >> 8)}).Float32())
}

// decimalValue rounds a big-endian two's complement integer times 10^exponent.
func decimalValue(data []byte, exponent int) float64 {
	n := new(big.Int).SetBytes(data)
	if len(data) > 0 && data[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	v, _ := strconv.ParseFloat(n.String()+"e"+strconv.Itoa(exponent), 64) // out of range is ±Inf
	return v
}

func reversed(data []byte) []byte {
	data = slices.Clone(data)
	slices.Reverse(data)
	return data
}

// intLabels run-length encodes a run column of integers.
func intLabels(values []int64) *labels {
	stretches := min(len(values), 1)
	for i := 1; i < len(values); i++ {
		if values[i] != values[i-1] {
			stretches++
		}
	}
	l := &labels{ints: make([]int64, stretches), ends: make([]int32, stretches)}
	for i, end := 0, 0; i < stretches; i++ {
		v := values[end]
		for end < len(values) && values[end] == v {
			end++
		}
		l.ints[i], l.ends[i] = v, int32(end)
	}
	return l
}

// labels reads the run column of a batch from data without missing values.
func (s scalar) labels(b batch, name string, data []byte) (*labels, error) {
	if !s.isInteger() {
		values := make([]float64, b.rows())
		s.floats(values, data)
		return labelsOf(b, name, floatCells(values))
	}
	if s.width == 8 {
		return intLabels(viewAs[int64](data)), nil
	}
	values := make([]int64, b.rows())
	integers(values, data, s)
	return intLabels(values), nil
}
