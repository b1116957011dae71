package vexpr

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/planner/internal/par"
	"example.com/planner/internal/simd"
)

// Run runs a job on all cores.
func (p *Program[T]) Run(ctx context.Context, job *Job[T]) error {
	r, ok := p.runners.Get().(*Runner[T])
	if !ok {
		r = p.NewRunner()
	}
	defer p.runners.Put(r)
	return r.Run(ctx, job)
}

// Runner keeps scratch memory from run to run, so that it allocates only when jobs grow. It runs one job at a time.
type Runner[T simd.Float] struct {
	program *Program[T]
	workers []*worker[T]
	helpers []func() // helpers[i] runs worker i on a goroutine
	sums    []float64

	ctx      context.Context
	job      *Job[T]
	cut      cut
	next     atomic.Int64
	finished sync.WaitGroup
	mu       sync.Mutex
	err      error
	errAt    int
}

// NewRunner returns a runner for the program's jobs.
func (p *Program[T]) NewRunner() *Runner[T] { return &Runner[T]{program: p} }

// cut divides a job into pieces, each a batch of groups by a span of tiles. It depends on the job's size alone.
// A piece keeps one tile's inputs in cache for all of its groups.
type cut struct{ batch, batches, span, spans int }

func cutJob(groups, tiles int) cut {
	const pieces, largestBatch = 256, 32
	c := cut{batch: min(max(groups*tiles/pieces, 1), groups, largestBatch)}
	c.batches = ceilDiv(groups, c.batch)
	c.span = max(ceilDiv(tiles, ceilDiv(pieces, c.batches)), 1)
	c.spans = ceilDiv(tiles, c.span)
	return c
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// instructionsPerWorker is about 50 µs of work, less than which does not repay waking a thread.
const instructionsPerWorker = 25_000

// Run runs a job on as many cores as it can keep busy.
func (r *Runner[T]) Run(ctx context.Context, job *Job[T]) error {
	return r.run(ctx, job, min(par.Workers(), 1+r.program.work(job)/instructionsPerWorker))
}

// RunSerial runs a job on the calling goroutine, with the same results. It is for callers that are already parallel.
func (r *Runner[T]) RunSerial(ctx context.Context, job *Job[T]) error { return r.run(ctx, job, 1) }

// work estimates a job's cost, in simple instructions.
func (p *Program[T]) work(job *Job[T]) int {
	return job.Groups * ceilDiv(job.Lanes, p.tile) * (p.phases[phaseStart].cost + job.Steps*p.phases[phaseLoop].cost + p.phases[phaseEnd].cost)
}

func (r *Runner[T]) run(ctx context.Context, job *Job[T], workers int) error {
	if err := job.check(r.program.layout); err != nil || job.Groups == 0 {
		return err
	}
	r.ctx, r.job, r.err = ctx, job, nil
	r.cut = cutJob(job.Groups, ceilDiv(job.Lanes, r.program.tile))
	size := job.Groups * r.cut.spans * len(job.outputs)
	r.sums = slices.Grow(r.sums[:0], size)[:size]
	clear(r.sums)
	r.next.Store(0)
	workers = max(min(workers, r.cut.batches*r.cut.spans), 1)
	r.hire(workers)
	r.finished.Add(workers)
	for _, help := range r.helpers[1:workers] {
		go help()
	}
	r.helpers[0]()
	r.finished.Wait()
	if r.err == nil {
		r.writeTotals()
	}
	r.ctx, r.job = nil, nil
	return r.err
}

// hire makes workers and their closures once, because par.Each would allocate on every run.
func (r *Runner[T]) hire(workers int) {
	for len(r.workers) < workers {
		w := newWorker(r.program, len(r.workers))
		r.workers = append(r.workers, w)
		r.helpers = append(r.helpers, func() { r.work(w) })
	}
}

func (r *Runner[T]) work(w *worker[T]) {
	w.job, w.stale = r.job, newJob
	pieces := r.cut.batches * r.cut.spans
	for i := int(r.next.Add(1) - 1); i < pieces; i = int(r.next.Add(1) - 1) {
		if err := r.runPiece(w, i); err != nil {
			r.next.Store(int64(pieces))
			r.mu.Lock()
			if r.err == nil || i < r.errAt {
				r.err, r.errAt = err, i
			}
			r.mu.Unlock()
		}
	}
	w.job = nil
	r.finished.Done()
}

func (r *Runner[T]) runPiece(w *worker[T], piece int) error {
	job, c := r.job, r.cut
	span, first := piece/c.batches, piece%c.batches*c.batch
	for lane := span * c.span * w.tile; lane < min((span+1)*c.span*w.tile, job.Lanes); lane += w.tile {
		for group := first; group < min(first+c.batch, job.Groups); group++ {
			if err := w.scan(r.ctx, group, lane, r.sums[(span*job.Groups+group)*len(job.outputs):]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Runner[T]) writeTotals() {
	job := r.job
	for i, view := range job.outputs {
		if view.Data == nil || r.program.g.outputs[i].kind != outputTotal {
			continue
		}
		for group := range job.Groups {
			total := 0.0
			for span := range r.cut.spans {
				total += r.sums[(span*job.Groups+group)*len(job.outputs)+i]
			}
			view.Data[group*view.GroupStride] = T(total)
		}
	}
}
