package par

import (
	"context"
	"iter"
	"sync"
)

// Ordered yields do of each element of in, in order, and ends at the first error. It reads in
// on a goroutine of its own, and works on up to ahead elements beyond the one that is awaited.
// Nothing is left running when the loop over it ends.
func Ordered[T, R any](
	ctx context.Context, in func(context.Context) iter.Seq2[T, error], ahead int, do func(context.Context, T) (R, error),
) iter.Seq2[R, error] {
	type outcome struct {
		value R
		err   error
	}
	return func(yield func(R, error) bool) {
		var running sync.WaitGroup
		defer running.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		queue := make(chan chan outcome, ahead)
		running.Go(func() {
			defer close(queue)
			for element, err := range in(ctx) {
				slot := make(chan outcome, 1)
				select {
				case queue <- slot:
				case <-ctx.Done():
					return
				}
				if err != nil {
					slot <- outcome{err: err}
					return
				}
				running.Go(func() {
					value, err := do(ctx, element)
					slot <- outcome{value, err}
				})
			}
		})
		for slot := range queue {
			if o := <-slot; !yield(o.value, o.err) || o.err != nil {
				return
			}
		}
		if err := ctx.Err(); err != nil {
			var none R
			yield(none, err)
		}
	}
}
