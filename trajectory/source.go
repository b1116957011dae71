package trajectory

import (
	"context"
	"iter"
)

// Source yields runs a block at a time, so that a log need not fit in memory.
// Every block has the same names and Steps, and belongs to the receiver.
type Source interface {
	Blocks(ctx context.Context) iter.Seq2[*Set, error]
}

// Blocks makes a Set a Source of one block: itself.
func (s *Set) Blocks(context.Context) iter.Seq2[*Set, error] {
	return func(yield func(*Set, error) bool) { yield(s, nil) }
}
