package par

import (
	"runtime"
	"sync/atomic"
	"time"
)

// linger is how long a helper polls for more work before it exits. Waking a
// sleeping thread takes tens of microseconds, as long as a whole short loop.
const linger = 200 * time.Microsecond

// Team runs many short parallel loops in a row without allocating. Its helpers
// exit when no loop follows, so it needs no closing. One goroutine may call it at a time.
type Team struct {
	do      func(worker, i int)
	helpers []helper
	open    atomic.Uint64 // the unclaimed indices [lo, hi), as hi<<32 | lo
	_       [56]byte
	pending atomic.Int64
}

type helper struct {
	running atomic.Bool
	run     func()
}

// NewTeam returns a team of the given size, the caller included.
func NewTeam(workers int) *Team {
	t := &Team{helpers: make([]helper, workers-1)}
	for i := range t.helpers {
		t.helpers[i].run = func() {
			t.help(i + 1)
			t.helpers[i].running.Store(false)
		}
	}
	return t
}

// Size returns the number of workers.
func (t *Team) Size() int { return len(t.helpers) + 1 }

// Each calls do for i = 0..n-1 and waits for all of them. worker is below Size().
// The caller works too, so a helper that is slow to start delays nothing.
func (t *Team) Each(n int, do func(worker, i int)) {
	if n == 1 || len(t.helpers) == 0 {
		for i := range n {
			do(0, i)
		}
		return
	}
	t.do = do
	t.pending.Store(int64(n))
	t.open.Store(uint64(n) << 32)
	for i := range min(len(t.helpers), n-1) {
		if h := &t.helpers[i]; !h.running.Load() {
			h.running.Store(true)
			go h.run()
		}
	}
	for t.work(0) {
	}
	for polls := 1; t.pending.Load() > 0; polls++ {
		if polls%(1<<14) == 0 {
			runtime.Gosched()
		}
	}
}

// work claims and runs one index. Even workers take from the front and odd ones
// from the back, which tends to keep an index in one core's cache from loop to loop.
func (t *Team) work(worker int) bool {
	for {
		open := t.open.Load()
		lo, hi := open&(1<<32-1), open>>32
		if lo == hi {
			return false
		}
		i, rest := lo, open+1
		if worker%2 == 1 {
			i, rest = hi-1, open-1<<32
		}
		if t.open.CompareAndSwap(open, rest) {
			t.do(worker, int(i))
			t.pending.Add(-1)
			return true
		}
	}
}

func (t *Team) help(worker int) {
	for lastWork := time.Now(); time.Since(lastWork) < linger; {
		if t.work(worker) {
			lastWork = time.Now()
		}
	}
}
