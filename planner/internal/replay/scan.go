package replay

import (
	"context"
	"slices"
	"sync"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/par"
	"example.com/planner/planner/internal/model"
	"example.com/planner/trajectory"
)

// Scan replays the cases of one law. It is safe for concurrent use.
type Scan struct {
	task *Task
	// Each program is compiled when it is first needed.
	deep, abreast, traced, fromStarts func() *program
}

// NewScan prepares the replays of a law, or of open-loop plans if it is nil.
func (t *Task) NewScan(l *Law) *Scan {
	lazy := func(layout model.Layout, traced bool) func() *program {
		return sync.OnceValue(func() *program { return t.compile(l, layout, traced) })
	}
	fromStarts := model.Layout{Start: vexpr.PerGroup, Situation: vexpr.PerLane, Noise: vexpr.PerLane}
	return &Scan{t, lazy(Deep, false), lazy(Abreast, false), lazy(Deep, true), lazy(fromStarts, false)}
}

// Tally replays each case in the scenarios lo..hi−1.
func (s *Scan) Tally(ctx context.Context, cases []model.Case, in *model.Scenarios, lo, hi int) ([]Tally, error) {
	const batchValues = 1 << 17
	c, steps := s.deep(), s.task.Problem.Horizon
	ctx = c.Choose(ctx, c.NewJob(len(cases), hi-lo, steps), 1)
	var tallies []Tally
	for batch := range slices.Chunk(cases, max(batchValues/(steps*len(c.Row)+len(c.Step.Parameters)), 32)) {
		job := c.NewJob(len(batch), hi-lo, steps)
		c.bindByGroup(job, batch)
		c.Bind(job, in, Placing{First: lo})
		some, err := c.tally(ctx, job)
		if err != nil {
			return nil, err
		}
		tallies = append(tallies, some...)
	}
	return tallies, nil
}

// tally runs a job, and returns the tally of each group.
func (c *program) tally(ctx context.Context, job *vexpr.Job[float64]) (tallies []Tally, err error) {
	sums := make([]float64, job.Groups*len(c.totals))
	job.ReceiveAll(c.totals, vexpr.View[float64]{Data: sums, GroupStride: len(c.totals)}, 1)
	err = c.Offload(ctx, job)
	for group := range slices.Chunk(sums, len(c.totals)) {
		tallies = append(tallies, tallyOf(group, job.Lanes))
	}
	return tallies, err
}

// FromStarts replays one case from each of some starts, laid out [start][state], in the scenarios lo..hi−1.
func (s *Scan) FromStarts(
	ctx context.Context, one model.Case, starts []float64, in *model.Scenarios, lo, hi int,
) ([]Tally, error) {
	c := s.fromStarts()
	job := c.NewJob(len(starts)/len(c.Start), hi-lo, s.task.Problem.Horizon)
	c.bindByGroup(job, []model.Case{one})
	c.Bind(job, in, Placing{First: lo})
	job.BindAll(c.Start, vexpr.View[float64]{Data: starts, GroupStride: len(c.Start)}, 1)
	return c.tally(ctx, job)
}

// Screen gives each of many cases a few replays, at most half as many as there are scenarios.
// Every case gets scenarios of its own, so that their errors do not all go one way.
func (s *Scan) Screen(ctx context.Context, cases []model.Case, in *model.Scenarios, replays int) ([]Tally, error) {
	c, tallies := s.abreast(), make([]Tally, len(cases))
	runners := make([]*vexpr.Runner[float64], par.Workers())
	batch := min(simd.TileLanes[float64](), in.Count/2)
	return tallies, par.Chunks(ctx, len(cases), batch, func(worker, lo, hi int) error {
		if runners[worker] == nil {
			runners[worker] = c.NewRunner()
		}
		lanes, width := hi-lo, len(c.finals)
		job, results := c.NewJob(replays, lanes, s.task.Problem.Horizon), make([]float64, replays*width*lanes)
		c.bindByLane(job, cases[lo:hi])
		c.Bind(job, in, Placing{First: lo % (in.Count - lanes - replays + 2), Stride: 1})
		job.ReceiveAll(c.finals, vexpr.View[float64]{Data: results, GroupStride: width * lanes}, lanes)
		if err := runners[worker].RunSerial(ctx, job); err != nil {
			return err
		}
		sums := make([]float64, lanes*width)
		for replay := 1; replay < replays; replay++ {
			simd.Add(results[:len(sums)], results, results[replay*len(sums):])
		}
		for lane := range lanes {
			for k := range width {
				sums[lane*width+k] = results[k*lanes+lane]
			}
			tallies[lo+lane] = tallyOf(sums[lane*width:][:width], replays)
		}
		return nil
	})
}

// Outcomes is one case's replays, each by itself.
type Outcomes struct {
	Cost, Outside []float64
	// Fails has a row of 0 or 1 for each constraint.
	Fails [][]float64
}

// Outcomes replays one case in the first n scenarios.
func (s *Scan) Outcomes(ctx context.Context, one model.Case, in *model.Scenarios, n int) (Outcomes, error) {
	c := s.deep()
	job, outcomes := c.single(one, in, n)
	return outcomes, c.Run(ctx, job)
}

func (c *program) single(one model.Case, in *model.Scenarios, n int) (*vexpr.Job[float64], Outcomes) {
	job, results := c.NewJob(1, n, c.task.Problem.Horizon), make([]float64, len(c.finals)*n)
	c.bindByGroup(job, []model.Case{one})
	c.Bind(job, in, Placing{})
	job.ReceiveAll(c.finals, vexpr.View[float64]{Data: results}, n)
	rows := slices.Collect(slices.Chunk(results, n))
	return job, Outcomes{rows[costAt], rows[outsideAt], rows[failsAt:]}
}

// Paths is Outcomes that also returns the replays as runs.
func (s *Scan) Paths(
	ctx context.Context, one model.Case, in *model.Scenarios, n int,
) (*trajectory.Set, Outcomes, error) {
	c, p := s.traced(), s.task.Problem
	runs := trajectory.NewSet(p.States, p.Controls, n, p.Horizon)
	runs.AddExogenous(p.Exogenous)
	simd.CopyRows(runs.X, n, simd.Rows[float64]{Data: in.Start, Count: len(p.States), Length: n, Stride: in.Count})
	if rows := len(runs.W) / n; rows > 0 {
		simd.CopyRows(runs.W, n, simd.Rows[float64]{Data: in.Exogenous, Count: rows, Length: n, Stride: in.Count})
	}
	job, outcomes := c.single(one, in, n)
	job.ReceiveAll(c.path, vexpr.View[float64]{Data: runs.X[len(c.path)*n:], StepStride: len(c.path) * n}, n)
	job.ReceiveAll(c.controls, vexpr.View[float64]{Data: runs.U, StepStride: len(c.controls) * n}, n)
	return runs, outcomes, c.Run(ctx, job)
}

// Ensemble is some logged runs, each replayed from its own start under its own controls with the noise of other runs.
type Ensemble struct {
	// Runs are consecutive, from First on.
	First, Runs, Replays int
	// Values is indexed [replay][probe][run], and Fails [replay][constraint][run].
	Values, Fails []float64
}

// Probe is a state at one step, from 1 on.
type Probe struct{ State, Step int }

// Ensembles replays logged runs without their own noise or their fold's share of the fit, and hands visit each batch.
// cases holds a case for each scenario, or one with no table for a scenario to pass over.
func (t *Task) Ensembles(
	ctx context.Context, cases []model.Case, in *model.Scenarios, replays int, probes []Probe, visit func(Ensemble),
) error {
	const own = vexpr.PerLane
	c := t.compile(nil, model.Layout{Table: own, Start: own, Situation: own, Noise: bothAxes}, false, probes...)
	steps, batches := t.Problem.Horizon, batchesOf(cases, min(simd.TileLanes[float64](), in.Count/4+1))
	return par.Each(ctx, len(batches), func(_, i int) error {
		e := batches[i]
		e.Replays = replays
		e.Values = make([]float64, replays*len(probes)*e.Runs)
		e.Fails = make([]float64, replays*len(c.Fails)*e.Runs)
		job := c.NewJob(replays, e.Runs, steps)
		c.bindByLane(job, cases[e.First:][:e.Runs])
		c.Bind(job, in, Placing{First: e.First})
		others := make([]int, e.Runs+replays-1)
		for j := range others {
			others[j] = (e.First + e.Runs + j) % in.Count
		}
		noise := &model.Scenarios{
			Count: len(others), Lost: make([]float64, len(others)),
			Hidden: in.Gather(in.Hidden, others), Noise: in.Gather(in.Noise, others),
		}
		c.BindNoise(job, noise, Placing{Stride: 1})
		job.ReceiveAll(c.probes, vexpr.View[float64]{Data: e.Values, GroupStride: len(probes) * e.Runs}, e.Runs)
		job.ReceiveAll(c.finals[failsAt:], vexpr.View[float64]{Data: e.Fails, GroupStride: len(c.Fails) * e.Runs}, e.Runs)
		runner := c.NewRunner()
		defer runner.Release()
		if err := runner.RunSerial(ctx, job); err != nil {
			return err
		}
		visit(e)
		return nil
	})
}

// batchesOf parts the cases that have a table into runs of consecutive ones from one fold, of at most size.
func batchesOf(cases []model.Case, size int) (batches []Ensemble) {
	for i, c := range cases {
		if c.Table == nil {
			continue
		}
		if n := len(batches); n > 0 {
			last := &batches[n-1]
			if last.First+last.Runs == i && last.Runs < size && cases[last.First].Fold == c.Fold {
				last.Runs++
				continue
			}
		}
		batches = append(batches, Ensemble{First: i, Runs: 1})
	}
	return batches
}
