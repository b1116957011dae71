package trajectory

import (
	"encoding/binary"
	"errors"
	"math"
)

// MarshalBinary encodes the set. Saved models hold this layout, so it never changes. Numbers
// take 8 bytes, little-endian, and a text is its length followed by its bytes:
//
//	the counts of states, controls, runs, steps and lengths (0, or one for each run)
//	the names of the states, and of the controls
//	each ID: 0 and a number, or 1 and a text
//	Lengths, X and U
func (s *Set) MarshalBinary() ([]byte, error) {
	data := make([]byte, 0, 1024+8*(3*s.Len()+len(s.X)+len(s.U)))
	number := func(n int64) { data = binary.LittleEndian.AppendUint64(data, uint64(n)) }
	text := func(t string) {
		number(int64(len(t)))
		data = append(data, t...)
	}
	for _, count := range []int{len(s.StateNames), len(s.ControlNames), s.Len(), s.Steps, len(s.Lengths)} {
		number(int64(count))
	}
	for _, names := range [][]string{s.StateNames, s.ControlNames} {
		for _, name := range names {
			text(name)
		}
	}
	for _, id := range s.IDs {
		if id.isText {
			number(1)
			text(id.text)
		} else {
			number(0)
			number(id.number)
		}
	}
	for _, length := range s.Lengths {
		number(int64(length))
	}
	for _, values := range [][]float64{s.X, s.U} {
		for _, v := range values {
			number(int64(math.Float64bits(v)))
		}
	}
	return data, nil
}

var errNotASet = errors.New("the bytes are not an encoded set of runs")

// UnmarshalBinary reads what MarshalBinary wrote.
func (s *Set) UnmarshalBinary(data []byte) error {
	c := cursor{rest: data}
	most := len(data) / 8
	states, controls, runs, steps, lengths := c.count(most), c.count(most), c.count(most), c.count(math.MaxInt32), c.count(most)
	values := float64(runs) * (float64(steps+1)*float64(states) + float64(steps)*float64(controls))
	if c.bad || values > float64(most) || lengths != 0 && lengths != runs {
		return errNotASet
	}
	out := NewSet(c.texts(states), c.texts(controls), runs, steps)
	for i := range out.IDs {
		if c.count(1) == 1 {
			out.IDs[i] = TextID(c.text())
		} else {
			out.IDs[i] = IntID(c.number())
		}
	}
	for range lengths {
		out.Lengths = append(out.Lengths, c.count(steps))
	}
	if c.bad || len(c.rest) != 8*int(values) {
		return errNotASet
	}
	for _, column := range [][]float64{out.X, out.U} {
		bytes := c.take(8 * len(column))
		for i := range column {
			column[i] = math.Float64frombits(binary.LittleEndian.Uint64(bytes[8*i:]))
		}
	}
	*s = *out
	return nil
}

// cursor reads encoded fields. Past a fault it sets bad, and gives zeros.
type cursor struct {
	rest []byte
	bad  bool
}

func (c *cursor) take(n int) (bytes []byte) {
	if c.bad = c.bad || n > len(c.rest); c.bad {
		return make([]byte, 8)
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

func (c *cursor) texts(n int) (texts []string) {
	for range n {
		texts = append(texts, c.text())
	}
	return texts
}
