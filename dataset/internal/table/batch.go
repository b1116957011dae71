package table

import (
	"context"
	"fmt"
	"slices"

	"example.com/planner/internal/par"
)

// BatchRows is the size of the batches that are written, and that large ones are cut into.
const BatchRows = 1 << 16

// A Batch is consecutive rows. It may decode on demand, and is safe for concurrent use.
type Batch interface {
	Rows() int
	// Numbers calls use with the i-th requested field, whose values are read-only and last until use returns.
	Numbers(i int, use func(Array)) error
	Labels() (*Labels, error)
	// Place names a row for an error message, starting with its file.
	Place(row int) string
}

// Decoded is a batch in memory.
type Decoded struct {
	Length  int
	Arrays  []Array
	Runs    *Labels
	PlaceOf func(row int) string
}

func (d *Decoded) Rows() int { return d.Length }

func (d *Decoded) Numbers(i int, use func(Array)) error {
	use(d.Arrays[i])
	return nil
}

func (d *Decoded) Labels() (*Labels, error) { return d.Runs, nil }

func (d *Decoded) Place(row int) string { return d.PlaceOf(row) }

// Labelled is a batch whose runs are already known.
type Labelled struct {
	Batch
	Runs *Labels
}

func (l Labelled) Labels() (*Labels, error) { return l.Runs, nil }

// Decode reads the first n requested fields of a batch into memory.
func Decode(ctx context.Context, b Batch, n int) ([]Array, error) {
	return par.Map(ctx, n, func(i int) (own Array, err error) {
		err = b.Numbers(i, func(a Array) { own = Array{slices.Clone(a.Values), a.Offsets} })
		return own, err
	})
}

// Gather reads a small table into one batch.
func Gather(ctx context.Context, t Table, want Request) (*Decoded, error) {
	whole := &Decoded{Arrays: make([]Array, len(want.Numbers)), Runs: &Labels{}}
	for b, err := range t.Batches(ctx, want) {
		if err != nil {
			return nil, err
		}
		if whole.Length += b.Rows(); whole.Length*len(want.Numbers) > MaxValues {
			return nil, fmt.Errorf("%s: one run has more than %d values; split it", t.Describe().Path, MaxValues)
		}
		for i := range whole.Arrays {
			if err := b.Numbers(i, whole.Arrays[i].extend); err != nil {
				return nil, err
			}
		}
		if want.Label != None {
			runs, err := b.Labels()
			if err != nil {
				return nil, err
			}
			whole.Runs.Extend(runs, 0, b.Rows())
		}
	}
	return whole, nil
}
