// Package seq has helpers for sequences that may end in an error.
package seq

import (
	"context"
	"iter"

	"example.com/planner/internal/par"
)

// Produce turns a function that emits elements until told to stop into a sequence that ends with its error.
func Produce[T any](run func(emit func(T) bool) error) iter.Seq2[T, error] {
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

// Of yields the elements of a slice.
func Of[T any](elements []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, element := range elements {
			if !yield(element, nil) {
				return
			}
		}
	}
}

// Collect is the inverse of Of.
func Collect[T any](elements iter.Seq2[T, error]) (all []T, err error) {
	for element, err := range elements {
		if err != nil {
			return nil, err
		}
		all = append(all, element)
	}
	return all, nil
}

// Map yields f of each element in order, working on a few at a time on all cores.
func Map[In, Out any](ctx context.Context, in iter.Seq2[In, error], f func(In) (Out, error)) iter.Seq2[Out, error] {
	return par.Ordered(ctx, func(context.Context) iter.Seq2[In, error] { return in }, par.Workers(),
		func(_ context.Context, element In) (Out, error) { return f(element) })
}
