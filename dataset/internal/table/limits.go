package table

import "example.com/planner/dataset/internal/damage"

// Limits on input. Anything beyond them is refused before it is read into memory.
const (
	// MaxColumns is the most columns of a table, and items of a list in a row.
	MaxColumns = 100_000
	// MaxValues is the most numbers held in memory at once: by Log.Runs, by
	// one batch of a file, and for a log whose runs are not kept together.
	MaxValues = 1 << 27

	MaxLineBytes = 1 << 24
	MaxNesting   = 64
)

// RequireBatch stops a decoder that is about to hold more than MaxValues.
func RequireBatch(n int) {
	if n < 0 || n > MaxValues {
		damage.Unsupported("it claims %d values in one batch and the limit is %d; if it is not damaged, "+
			"write it in smaller batches", n, MaxValues)
	}
}
