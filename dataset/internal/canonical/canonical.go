// Package canonical is the canonical table as the formats' encoders receive it.
package canonical

// A Column holds one of Integers, Texts and Numbers. NaN stands for a missing number.
type Column struct {
	Name     string
	Integers []int64
	Texts    []string
	Numbers  []float64
}

// Len returns the number of rows.
func (c Column) Len() int { return len(c.Integers) + len(c.Texts) + len(c.Numbers) }

// An Encoder writes one file. Each call must bring columns of the same names and types as those that it was made with.
type Encoder interface {
	Encode([]Column) error
	Close() error
}
