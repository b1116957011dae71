package replay

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/par"
)

// Glances rates many cases by few replays: for each count, it tallies so many more of each. Every case gets records of
// its own, so their errors do not all go one way. The counts must sum to at most half of the bank.
func (s *Scan) Glances(ctx context.Context, cases []Case, bank *Bank, counts ...int) ([][]Tally, error) {
	c, tallies, replays := s.scoredAbreast(), make([][]Tally, len(counts)), 0
	for i, count := range counts {
		tallies[i], replays = make([]Tally, len(cases)), replays+count
	}
	width := len(c.finals)
	return tallies, s.abreast(ctx, c, cases, bank, replays, width, func(job *vexpr.Job[float64], results []float64) {
		job.ReceiveAll(c.finals, vexpr.View[float64]{Data: results, GroupStride: width * job.Lanes}, job.Lanes)
	}, func(lo, lanes int, results []float64) {
		for i, count := range counts {
			sums := make([]float64, lanes*width)
			for at, v := range results[:count*len(sums)] {
				sums[at%lanes*width+at/lanes%width] += v
			}
			for lane := range lanes {
				tallies[i][lo+lane] = tallyOf(sums[lane*width:][:width], count)
			}
			results = results[count*len(sums):]
		}
	})
}

// GlancedForecasts is to Forecasts what Glances is to Tally.
func (s *Scan) GlancedForecasts(ctx context.Context, cases []Case, bank *Bank, n int, steps []int, periods []float64) ([]Forecast, error) {
	c, forecasts := s.tracedAbreast(), make([]Forecast, len(cases))
	return forecasts, s.abreast(ctx, c, cases, bank, n, s.pathLength(), c.receivePaths, func(lo, lanes int, paths []float64) {
		for lane := range lanes {
			forecasts[lo+lane] = forecastOf(paths[lane:], lanes, n, s.pathLength()*lanes, steps, periods)
		}
	})
}

// abreast replays the cases a tile at a time. Each replay gives width values, which receive directs and read takes up.
func (s *Scan) abreast(ctx context.Context, c *program, cases []Case, bank *Bank, replays, width int,
	receive func(job *vexpr.Job[float64], results []float64), read func(lo, lanes int, results []float64)) error {
	type scratch struct {
		runner          *vexpr.Runner[float64]
		job             *vexpr.Job[float64]
		inputs, results []float64
	}
	steps, lanes := s.Problem.Horizon, min(simd.TileLanes[float64](), max(bank.Runs/8, 1))
	parameters, _ := c.parameterCount(steps)
	batches, workers := batchesOf(cases, lanes), make([]scratch, par.Workers())
	return par.Each(ctx, len(batches)-1, func(worker, i int) error {
		w, batch := &workers[worker], cases[batches[i]:batches[i+1]]
		if w.runner == nil {
			*w = scratch{
				c.NewRunner(), c.NewJob(replays, 0, steps),
				make([]float64, (len(c.start)+steps*len(c.plan)+parameters)*lanes), make([]float64, replays*width*lanes),
			}
		}
		s.bindAbreast(c, w.job, batch, w.inputs)
		first := stretchFor(batch, batches[i], len(batch)+replays-1, bank.Runs)
		w.job.Bind(c.lost, vexpr.View[float64]{Data: bank.Lost[first:], GroupStride: 1})
		c.step.Bind(w.job, bank.Records, first)
		receive(w.job, w.results)
		err := w.runner.RunSerial(ctx, w.job)
		read(batches[i], len(batch), w.results)
		return err
	})
}

// batchesOf returns where each batch of at most size cases of one fold starts and, last, their number.
func batchesOf(cases []Case, size int) []int {
	starts := []int{0}
	for i := 1; i <= len(cases); i++ {
		if first := starts[len(starts)-1]; i == len(cases) || i-first == size || cases[i].Fold != cases[first].Fold {
			starts = append(starts, i)
		}
	}
	return starts
}

// stretchFor returns the first of some consecutive records for a batch. For logged runs, they lie beside the runs' own.
func stretchFor(batch []Case, number, length, records int) int {
	if batch[0].Logged == nil {
		return number % (records - length + 1)
	}
	if after := batch[len(batch)-1].Run + 1; after+length <= records {
		return after + 3*number%(records-length-after+1)
	}
	return max(batch[0].Run-length, 0)
}

// bindAbreast lays a batch out in inputs, a case for each lane. Parameters that do not vary by step are the first case's.
func (s *Scan) bindAbreast(c *program, job *vexpr.Job[float64], batch []Case, inputs []float64) {
	lanes := len(batch)
	job.Lanes = lanes
	take := func(count int, of func(lane int) []float64) []float64 {
		taken := inputs[:count*lanes]
		for lane := range lanes {
			for at, v := range of(lane) {
				taken[at*lanes+lane] = v
			}
		}
		inputs = inputs[len(taken):]
		return taken
	}
	starts := take(len(c.start), func(lane int) []float64 { return batch[lane].Start })
	plans := take(job.Steps*len(c.plan), func(lane int) []float64 { return batch[lane].Plan })
	job.BindAll(c.start, vexpr.View[float64]{Data: starts}, lanes)
	job.BindAll(c.plan, vexpr.View[float64]{Data: plans, StepStride: len(c.plan) * lanes}, lanes)
	count, stepStride := c.parameterCount(job.Steps)
	if !c.byStep {
		s.embedding.Parameters(mat.NewDense(1, count, inputs[:count]), batch[:1])
		job.BindAll(c.step.Parameters, vexpr.View[float64]{Data: inputs}, 1)
		return
	}
	rows := mat.NewDense(lanes, count, nil)
	s.embedding.Parameters(rows, batch)
	job.BindAll(c.step.Parameters, vexpr.View[float64]{Data: take(count, rows.RawRowView), StepStride: stepStride * lanes}, lanes)
}
