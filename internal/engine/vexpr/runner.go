package vexpr

import (
	"context"
	"slices"
	"sync/atomic"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/par"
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
	team    *par.Team
	do      func(worker, piece int)
	sums    []float64

	ctx    context.Context
	job    *Job[T]
	cut    cut
	failed atomic.Bool
	err    error
}

// NewRunner returns a runner for the program's jobs.
func (p *Program[T]) NewRunner() *Runner[T] {
	r := &Runner[T]{program: p, team: par.NewTeam(par.Workers()), workers: make([]*worker[T], par.Workers())}
	r.do = r.runPiece
	return r
}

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

// worthSharing is about 20 µs of work, in simple instructions.
const worthSharing = 10_000

// Run runs a job on all cores, unless it is tiny.
func (r *Runner[T]) Run(ctx context.Context, job *Job[T]) error {
	return r.run(ctx, job, r.program.work(job) > worthSharing)
}

// RunSerial runs a job on the calling goroutine, with the same results. It is for callers that are already parallel.
func (r *Runner[T]) RunSerial(ctx context.Context, job *Job[T]) error { return r.run(ctx, job, false) }

// work estimates a job's cost, in simple instructions.
func (p *Program[T]) work(job *Job[T]) int {
	return job.Groups * ceilDiv(job.Lanes, p.tile) * p.tileCost(job.Steps)
}

func (l *layout) tileCost(steps int) int {
	return 1 + l.phases[phaseStart].cost + steps*l.phases[phaseLoop].cost + l.phases[phaseEnd].cost
}

func (r *Runner[T]) run(ctx context.Context, job *Job[T], parallel bool) error {
	if err := job.check(r.program.layout); err != nil || job.Groups == 0 {
		return err
	}
	r.ctx, r.job, r.err = ctx, job, nil
	r.cut = cutJob(job.Groups, ceilDiv(job.Lanes, r.program.tile))
	size := job.Groups * r.cut.spans * len(r.program.totals)
	r.sums = slices.Grow(r.sums[:0], size)[:size]
	clear(r.sums)
	r.failed.Store(false)
	if pieces := r.cut.batches * r.cut.spans; parallel {
		r.team.Each(pieces, r.do)
	} else {
		for piece := range pieces {
			r.runPiece(0, piece)
		}
	}
	if r.err == nil {
		job.writeTotals(r.sums, r.cut.spans)
	}
	r.ctx, r.job = nil, nil
	for _, w := range r.workers {
		if w != nil {
			w.job = nil
		}
	}
	return r.err
}

func (r *Runner[T]) runPiece(worker, piece int) {
	if r.workers[worker] == nil {
		r.workers[worker] = newWorker(r.program, worker)
	}
	w, job, c := r.workers[worker], r.job, r.cut
	if w.job == nil {
		w.job, w.stale = job, newJob
	}
	span, first := piece/c.batches, piece%c.batches*c.batch
	for lane := span * c.span * w.tile; lane < min((span+1)*c.span*w.tile, job.Lanes); lane += w.tile {
		for group := first; group < min(first+c.batch, job.Groups); group++ {
			if r.failed.Load() {
				return
			}
			sums := r.sums[(span*job.Groups+group)*len(r.program.totals):]
			if err := w.scan(r.ctx, group, lane, sums); err != nil {
				r.fail(err)
			}
		}
	}
}

// fail keeps the first error of a run.
func (r *Runner[T]) fail(err error) {
	failedBefore := r.failed.Swap(true)
	if !failedBefore {
		r.err = err
	}
}

// writeTotals adds up sums, which is laid out [span][group][total].
func (j *Job[T]) writeTotals(sums []float64, spans int) {
	totals := j.layout.totals
	for k, i := range totals {
		view := &j.outputs[i]
		for group := 0; group < j.Groups && view.Data != nil; group++ {
			total := 0.0
			for span := range spans {
				total += sums[(span*j.Groups+group)*len(totals)+k]
			}
			view.Data[group*view.GroupStride] = T(total)
		}
	}
}
