package trajectory

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

const (
	// extended begins the encoding of a set that has exogenous signals, groups, an order or cut runs.
	extended    = -1
	numberBytes = 8
)

// MarshalBinary encodes the set. Saved models hold this layout, so it never changes. Numbers
// take 8 bytes, little-endian, and a text is its length followed by its bytes:
//
//	only if any is not 0: -1, and the counts of exogenous signals, Groups, Order and Cut
//	the counts of states, controls, runs, steps and lengths (0, or one for each run)
//	the names of the states, the controls and the exogenous signals
//	IDs and Groups, each as 0 and a number, or 1 and a text
//	Lengths, Cut as 0 or 1, X, U, W and Order
func (s *Set) MarshalBinary() ([]byte, error) {
	const roomForNames, numbersPerRun = 1024, 3 // an ID's two, and a length
	data := make([]byte, 0, roomForNames+numberBytes*(numbersPerRun*s.Len()+len(s.X)+len(s.U)+len(s.W)))
	number := func(n int64) { data = binary.LittleEndian.AppendUint64(data, uint64(n)) }
	text := func(t string) {
		number(int64(len(t)))
		data = append(data, t...)
	}
	flag := func(set bool) {
		if set {
			number(1)
		} else {
			number(0)
		}
	}
	counts := []int{len(s.StateNames), len(s.ControlNames), s.Len(), s.Steps, len(s.Lengths)}
	if more := []int{len(s.ExogenousNames), len(s.Groups), len(s.Order), len(s.Cut)}; slices.Max(more) > 0 {
		counts = slices.Concat([]int{extended}, more, counts)
	}
	for _, count := range counts {
		number(int64(count))
	}
	for _, name := range slices.Concat(s.StateNames, s.ControlNames, s.ExogenousNames) {
		text(name)
	}
	for _, id := range slices.Concat(s.IDs, s.Groups) {
		flag(id.isText)
		if id.isText {
			text(id.text)
		} else {
			number(id.number)
		}
	}
	for _, length := range s.Lengths {
		number(int64(length))
	}
	for _, cut := range s.Cut {
		flag(cut)
	}
	for _, values := range [][]float64{s.X, s.U, s.W, s.Order} {
		for _, v := range values {
			number(int64(math.Float64bits(v)))
		}
	}
	return data, nil
}

var errNotASet = errors.New("the bytes are not an encoded set of runs")

// UnmarshalBinary reads what MarshalBinary wrote.
func (s *Set) UnmarshalBinary(data []byte) error {
	c, most := cursor{rest: data}, len(data)/numberBytes
	var exogenous, groups, keys, cuts int
	if c.number() == extended {
		exogenous, groups, keys, cuts = c.count(most), c.count(most), c.count(most), c.count(most)
	} else {
		c.rest = data
	}
	states, controls, runs := c.count(most), c.count(most), c.count(most)
	steps, lengths := c.count(math.MaxInt32), c.count(most)
	values := float64(runs) * (float64(steps+1)*float64(states+exogenous) + float64(steps)*float64(controls))
	isPartial := func(count int) bool { return count != 0 && count != runs }
	if c.bad || values > float64(most) || slices.ContainsFunc([]int{lengths, groups, keys, cuts}, isPartial) {
		return errNotASet
	}
	out := NewSet(repeated(states, c.text), repeated(controls, c.text), runs, steps)
	out.AddExogenous(repeated(exogenous, c.text))
	copy(out.IDs, repeated(runs, c.id))
	out.Groups = repeated(groups, c.id)
	out.Lengths = repeated(lengths, func() int { return c.count(steps) })
	out.Cut = repeated(cuts, c.flag)
	if c.bad || len(c.rest) != numberBytes*(int(values)+keys) {
		return errNotASet
	}
	for _, column := range out.values() {
		for i := range column {
			column[i] = c.float()
		}
	}
	out.Order = repeated(keys, c.float)
	*s = *out
	return nil
}

func repeated[T any](n int, read func() T) (all []T) {
	for range n {
		all = append(all, read())
	}
	return all
}

// cursor reads encoded fields. Past a fault it sets bad, and gives zeros.
type cursor struct {
	rest []byte
	bad  bool
}

func (c *cursor) take(n int) (bytes []byte) {
	c.bad = c.bad || n > len(c.rest)
	if c.bad {
		return make([]byte, numberBytes)
	}
	bytes, c.rest = c.rest[:n], c.rest[n:]
	return bytes
}

func (c *cursor) number() int64 { return int64(binary.LittleEndian.Uint64(c.take(8))) }

func (c *cursor) count(most int) int {
	if n := c.number(); n >= 0 && n <= int64(most) {
		return int(n)
	}
	c.bad = true
	return 0
}

func (c *cursor) text() string { return string(c.take(c.count(len(c.rest)))) }

func (c *cursor) float() float64 { return math.Float64frombits(uint64(c.number())) }

func (c *cursor) flag() bool { return c.count(1) == 1 }

func (c *cursor) id() ID {
	if c.flag() {
		return TextID(c.text())
	}
	return IntID(c.number())
}
