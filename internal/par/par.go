// Package par runs cancellable parallel loops. Work is cut into chunks that do
// not depend on the number of workers, so neither do results.
package par

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Workers returns how many goroutines a loop uses at most.
func Workers() int { return runtime.GOMAXPROCS(0) }

// Each calls do for i = 0..n-1. worker is below Workers() and indexes scratch
// space. Of several errors, the one with the lowest i is returned.
func Each(ctx context.Context, n int, do func(worker, i int) error) error {
	var (
		next     atomic.Int64
		mu       sync.Mutex
		first    error
		firstAt  = n
		finished sync.WaitGroup
	)
	work := func(worker int) {
		for {
			i := int(next.Add(1) - 1)
			if i >= n {
				return
			}
			err := ctx.Err()
			if err == nil {
				err = do(worker, i)
			}
			if err != nil {
				next.Store(int64(n))
				mu.Lock()
				if i < firstAt {
					first, firstAt = err, i
				}
				mu.Unlock()
				return
			}
		}
	}
	for worker := 1; worker < min(Workers(), n); worker++ {
		finished.Go(func() { work(worker) })
	}
	work(0)
	finished.Wait()
	return first
}

// Chunks calls do for consecutive ranges [lo, hi) of at most size that cover [0, n).
func Chunks(ctx context.Context, n, size int, do func(worker, lo, hi int) error) error {
	return Each(ctx, (n+size-1)/size, func(worker, i int) error {
		return do(worker, i*size, min((i+1)*size, n))
	})
}

// Map returns do(0), ..., do(n-1), in that order.
func Map[T any](ctx context.Context, n int, do func(i int) (T, error)) ([]T, error) {
	results := make([]T, n)
	err := Each(ctx, n, func(_, i int) (err error) {
		results[i], err = do(i)
		return err
	})
	return results, err
}

// Split calls do for i = 0..n-1, in a loop that neither fails nor lasts long. Each call handles about
// size values, and calls are grouped so that a goroutine starts only for enough of them.
func Split(n, size int, do func(i int)) {
	const enough = 1 << 15
	_ = Chunks(context.Background(), n, max(enough/max(size, 1), 1), func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			do(i)
		}
		return nil
	})
}
