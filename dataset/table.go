package dataset

import (
	"context"
	"iter"
	"slices"

	"example.com/planner/internal/par"
)

// A table is what every format looks like from inside: named fields, and rows
// that arrive in batches, as many times as they are asked for.
type table interface {
	describe() *header
	batches(ctx context.Context, want request) iter.Seq2[batch, error]
}

// A header describes a table.
type header struct {
	path    string
	format  string
	bytes   int64
	fields  []field
	byName  map[string][]int // by folded name, built by index
	problem []byte           // the embedded YAML
	notes   []string         // what was skipped or assumed on opening
}

func (h *header) describe() *header { return h }

type kind uint8

const (
	opaque kind = iota // neither a number nor a name
	numeric
	clock // a date, time or duration, read as seconds
	textual
)

// A field is a column of scalars, or of lists nested depth deep.
type field struct {
	name     string
	kind     kind
	typeName string
	depth    int
	// group is set on the columns of a file without a header, which are named group[0], group[1], ...
	group string
	// origin is the name of the field's file, where a run has several.
	origin string
}

// A request names the fields that a pass needs, by their index in the header.
type request struct {
	numbers []int
	label   int // the field that names runs, or none
	// lenient reads text that is not a number as a missing value.
	lenient bool
}

const none = -1

// A batch is consecutive rows. It may decode on demand, and is safe for concurrent use.
type batch interface {
	rows() int
	// numbers returns the i-th requested field. The values may be put in
	// scratch, which is nil or has one element per row; they are read-only.
	numbers(i int, scratch []float64) (array, error)
	labels() (*labels, error)
	// place names a row for an error message, starting with its file.
	place(row int) string
}

// decoded is a batch in memory.
type decoded struct {
	length  int
	arrays  []array
	runs    *labels
	placeOf func(row int) string
}

func (d *decoded) rows() int                                 { return d.length }
func (d *decoded) numbers(i int, _ []float64) (array, error) { return d.arrays[i], nil }
func (d *decoded) labels() (*labels, error)                  { return d.runs, nil }
func (d *decoded) place(row int) string                      { return d.placeOf(row) }

// labelled is a batch whose runs are already known.
type labelled struct {
	batch
	runs *labels
}

func (l labelled) labels() (*labels, error) { return l.runs, nil }

// decode reads the first n requested fields of a batch into memory.
func decode(ctx context.Context, b batch, n int) ([]array, error) {
	return par.Map(ctx, n, func(i int) (array, error) { return b.numbers(i, nil) })
}

// mapAhead yields f of each element in order, working on a few at a time on all cores.
func mapAhead[In, Out any](ctx context.Context, in iter.Seq2[In, error], f func(In) (Out, error)) iter.Seq2[Out, error] {
	return func(yield func(Out, error) bool) {
		var group []In
		var zero Out
		flush := func() bool {
			results, err := par.Map(ctx, len(group), func(i int) (Out, error) { return f(group[i]) })
			if err != nil {
				yield(zero, err)
				return false
			}
			clear(group)
			group = group[:0]
			return !slices.ContainsFunc(results, func(out Out) bool { return !yield(out, nil) })
		}
		for element, err := range in {
			if err != nil {
				if flush() {
					yield(zero, err)
				}
				return
			}
			if group = append(group, element); len(group) == 2*par.Workers() && !flush() {
				return
			}
		}
		flush()
	}
}

// produce turns a function that emits elements until told to stop into a sequence that ends with its error.
func produce[T any](run func(emit func(T) bool) error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		open := true
		err := run(func(element T) bool {
			open = open && yield(element, nil)
			return open
		})
		if err != nil && open {
			var zero T
			yield(zero, err)
		}
	}
}

func collect[T any](elements iter.Seq2[T, error]) (all []T, err error) {
	for element, err := range elements {
		if err != nil {
			return nil, err
		}
		all = append(all, element)
	}
	return all, nil
}

func sequenceOf[T any](elements []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, element := range elements {
			if !yield(element, nil) {
				return
			}
		}
	}
}
