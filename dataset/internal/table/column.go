package table

import (
	"context"
	"encoding/hex"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/notation"
	"example.com/planner/internal/par"
	"example.com/planner/trajectory"
)

// A Column is one field of a typed format, as it is being read: its values, and each list's end.
type Column struct {
	Array
	// labels is set where the field is wanted as names. Otherwise strict says that text must be a number.
	labels *Labels
	strict bool
	// rows is how many values get room at once.
	rows int
	// fault is the first text that was none, and faultAt its index.
	fault   error
	text    string
	faultAt int
}

// IsNames reports whether the field is wanted as names.
func (c *Column) IsNames() bool { return c.labels != nil }

// AddMissing adds a null.
func (c *Column) AddMissing() { c.AddNumber(math.NaN()) }

// AddNumber adds a float. As a name, a whole one is an integer, since pandas turns integers into floats.
func (c *Column) AddNumber(v float64) {
	if c.labels == nil {
		c.add(v)
	} else {
		c.labels.Add(nameOf(v), 1)
	}
}

func nameOf(v float64) trajectory.ID {
	switch {
	case math.IsNaN(v):
		return NoLabel
	case notation.IsWhole(v):
		return trajectory.IntID(int64(v))
	}
	return trajectory.TextID(strconv.FormatFloat(v, 'g', -1, 64))
}

// AddInteger adds a count of units, such as nanoseconds. As a name it keeps every digit.
func (c *Column) AddInteger(n int64, unit Unit) {
	if c.labels != nil {
		c.labels.Add(trajectory.IntID(n), 1)
		return
	}
	c.add(float64(n) * unit.Times / unit.Over)
}

// Number is a type whose values can be added in bulk.
type Number interface {
	float64 | float32 | int64 | int32 | int16 | int8 | uint32 | uint16 | uint8
}

// AddNumbers is AddNumber or AddInteger for many values.
func AddNumbers[T Number](c *Column, values []T, unit Unit) {
	if c.labels != nil {
		addNames(c, values)
		return
	}
	added := c.Extend(len(values))
	if floats, ok := any(values).([]float64); ok {
		copy(added, floats)
		return
	}
	for i, v := range values {
		added[i] = float64(v)
	}
	for i := 0; unit != One && i < len(added); i++ {
		added[i] = added[i] * unit.Times / unit.Over
	}
}

func addNames[T Number](c *Column, values []T) {
	isInteger := T(1)/2 == 0
	for lo, hi := 0, 1; lo < len(values); lo, hi = hi, hi+1 {
		for hi < len(values) && values[hi] == values[lo] {
			hi++
		}
		if isInteger {
			c.labels.Add(trajectory.IntID(int64(values[lo])), hi-lo)
		} else {
			c.labels.Add(nameOf(float64(values[lo])), hi-lo)
		}
	}
}

func (c *Column) add(v float64) {
	if c.Values == nil {
		c.Extend(0)
	}
	c.Values = append(c.Values, v)
}

// Extend adds n arbitrary numbers, and returns them.
func (c *Column) Extend(n int) []float64 {
	if c.Values == nil {
		c.Values = Spare.Get(max(n, c.rows))[:0]
	}
	c.Values = slices.Grow(c.Values, n)[:len(c.Values)+n]
	return c.Values[len(c.Values)-n:]
}

// A Unit is Times/Over: both are whole, so that a time rounds as its decimal digits would.
type Unit struct{ Times, Over float64 }

// One is the unit of a plain integer. Times are counted in seconds.
var One, Day, Millisecond = Unit{1, 1}, Unit{86400, 1}, Unit{1, 1000}

// AddFlag adds a truth value as 1 or 0.
func (c *Column) AddFlag(set bool) {
	if set {
		c.AddNumber(1)
	} else {
		c.AddNumber(0)
	}
}

// AddUnsigned adds an integer that may not fit in 63 bits.
func (c *Column) AddUnsigned(n uint64) {
	if c.labels != nil {
		c.labels.Add(trajectory.IntID(int64(n)), 1)
		return
	}
	c.add(float64(n))
}

// AddHalf adds a float16. The Arrow module reads subnormal ones wrongly.
func (c *Column) AddHalf(bits uint16) {
	const fractionBits, bias, special = 10, 15, 0x1f // IEEE 754 binary16
	exponent := int(bits >> fractionBits & special)
	fraction := float64(bits & (1<<fractionBits - 1))
	v := math.Ldexp(1<<fractionBits+fraction, exponent-bias-fractionBits)
	switch exponent {
	case 0:
		v = math.Ldexp(fraction, 1-bias-fractionBits)
	case special:
		v = math.Inf(1) * (1 - min(fraction, 1)) // NaN unless the fraction is 0
	}
	c.AddNumber(math.Copysign(v, float64(int16(bits))))
}

// AddDecimal adds n·10^-scale, correctly rounded.
func (c *Column) AddDecimal(n *big.Int, scale int) {
	v, _ := strconv.ParseFloat(n.String()+"e"+strconv.Itoa(-scale), 64) // out of range is ±Inf
	c.AddNumber(v)
}

// Signed reads a big-endian integer in two's complement.
func Signed(data []byte) *big.Int {
	n := new(big.Int).SetBytes(data)
	if len(data) > 0 && int8(data[0]) < 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	return n
}

// AddText adds a name, or a number that is read as a CSV file's would be. It keeps no part of text.
func (c *Column) AddText(text string) {
	if c.labels != nil {
		if text != c.text {
			c.text = strings.Clone(text)
		}
		c.labels.Add(trajectory.TextID(c.text), 1)
		return
	}
	v, err := notation.Plain.Parse(text)
	if err != nil && c.strict && c.fault == nil {
		c.fault, c.faultAt = err, len(c.Values)
		c.text = strings.Clone(text)
	}
	c.add(v)
}

// AddBytes adds a name such as a UUID, in hexadecimal unless it is printable text.
func (c *Column) AddBytes(data []byte) {
	if text := string(data); strconv.CanBackquote(text) {
		c.AddText(text)
	} else {
		c.AddText(hex.EncodeToString(data))
	}
}

// trustedRows is how many rows get room on a file's word: those of a large row group.
const trustedRows = 1 << 20

// Decode makes a batch of some rows. read adds a field's values to a column, and sets its offsets.
// A column with too few rows ends in missing values.
func Decode(
	h *Header, want Request, rows int, place func(row int) string, read func(field int, c *Column),
) (*Batch, error) {
	b := NewBatch(h, want)
	b.Rows, b.Place = rows, place
	fields := want.Fields()
	together := max(len(fields), 1)
	if rows > BatchRows { // it may be the only batch, so its fields are spread over the cores
		together = 1
	}
	return b, par.Chunks(context.Background(), len(fields), together, func(_, lo, hi int) (err error) {
		defer damage.Catch(h.Path, &err)
		for slot := lo; slot < hi; slot++ {
			if label := slot - len(want.Numbers); label >= 0 {
				read(fields[slot], &Column{labels: &b.Labels[label]})
				b.Labels[label].Add(NoLabel, rows-b.Labels[label].Rows())
				continue
			}
			c := &Column{Array: b.Numbers[slot], strict: slot < want.Strict, rows: min(rows, trustedRows)}
			read(fields[slot], c)
			if c.fault != nil {
				return BadCellError(b.Place(c.rowOf(c.faultAt)), h.Fields[fields[slot]].Name, c.text, c.fault)
			}
			b.Numbers[slot] = c.Padded(rows)
		}
		return nil
	})
}
