package stepwise

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/linalg"
	"example.com/planner/internal/par"
	"example.com/planner/planner/internal/sample"
)

// pass evaluates one graph over logged runs, in the precision T.
type pass[T simd.Float] struct {
	*logged
	// traces counts the nodes whose values are kept at every step.
	steps, traces int
	// bind points a job at one tile of runs, from the given one on.
	bind func(job *vexpr.Job[T], first int)
	// effort, if set, is charged for the work.
	effort *float64
}

// passWindow is few enough steps for the traces of a hundred terms to stay in the second-level cache.
// With more terms it shrinks, to hold about mostTraced values for each lane.
const passWindow, mostTraced = 8, 1600

// span is the runs lo..hi−1.
type span struct{ lo, hi int }

func folds(r sample.Runs) []span {
	spans := make([]span, sample.Folds)
	for f := range spans {
		spans[f] = span{r.FoldEnd(f - 1), r.FoldEnd(f)}
	}
	return spans
}

// split cuts the first n runs into parts of whole tiles, which do not depend on the number of workers.
func (p pass[T]) split(n int) []span {
	const stepsPerPart, mostParts = 4096, 16
	size, tile := max(stepsPerPart/p.steps, n/mostParts, 1), simd.TileLanes[T]()
	size = (size + tile - 1) / tile * tile
	var parts []span
	for lo := 0; lo < n; lo += size {
		parts = append(parts, span{lo, min(lo+size, n)})
	}
	return parts
}

// scan runs the graph over the parts in parallel, and over the tiles of each in order. receive says where a tile's
// outputs go.
func (p pass[T]) scan(ctx context.Context, parts []span, receive func(job *vexpr.Job[T], part, first int)) error {
	window := min(p.steps, passWindow, max(mostTraced/(p.traces+1), 2))
	program, tile := vexpr.CompileWindow[T](p.Graph, window), simd.TileLanes[T]()
	runners := make([]*vexpr.Runner[T], par.Workers())
	defer func() {
		for _, runner := range runners {
			if runner != nil {
				runner.Release()
			}
		}
	}()
	return par.Each(ctx, len(parts), func(worker, part int) error {
		if runners[worker] == nil {
			runners[worker] = program.NewRunner()
		}
		job := program.NewJob(1, 0, p.steps)
		for first := parts[part].lo; first < parts[part].hi; first += tile {
			job.Lanes = min(tile, parts[part].hi-first)
			p.bind(job, first)
			receive(job, part, first)
			if err := runners[worker].RunSerial(ctx, job); err != nil {
				return err
			}
		}
		return nil
	})
}

// charge counts the multiplications of a pass over n runs with so many values at each step.
func (p pass[T]) charge(n, values int) {
	const perValue = 80
	if p.effort != nil {
		*p.effort -= float64(n*p.steps) * float64(values*(values+perValue))
	}
}

// perRun returns each node's sum over the steps, for each of the first n runs.
func (p pass[T]) perRun(ctx context.Context, n int, nodes []vexpr.Node) ([][]float64, error) {
	p.charge(n, (len(nodes)+2)/3)
	finals := each(nodes, func(v vexpr.Node) vexpr.Output {
		sum := p.Carry(p.Const(0))
		p.Next(sum, p.Add(sum, v))
		return p.Final(sum)
	})
	values := make([]T, len(nodes)*n)
	err := p.scan(ctx, p.split(n), func(job *vexpr.Job[T], _, first int) {
		job.ReceiveAll(finals, vexpr.View[T]{Data: values[first:]}, n)
	})
	sums := make([]float64, len(values))
	simd.Convert(sums, values)
	return slices.Collect(slices.Chunk(sums, n)), err
}

// accumulate returns, for each part, a matrix to which add has added the nodes' values, a row each, over all its
// transitions.
func (p pass[T]) accumulate(
	ctx context.Context, parts []span, nodes []vexpr.Node, rows, cols int, add func(sum []float64, values simd.Rows[T]),
) ([]*mat.Dense, error) {
	p.charge(parts[len(parts)-1].hi-parts[0].lo, len(nodes))
	p.traces = len(each(nodes, p.Trace))
	sums := each(parts, func(span) *mat.Dense { return mat.NewDense(rows, cols, nil) })
	return sums, p.scan(ctx, parts, func(job *vexpr.Job[T], part, _ int) {
		job.Watch = func(_ int, values simd.Rows[T]) { add(sums[part].RawMatrix().Data, packed(values, job.Lanes)) }
	})
}

// packed closes the gaps that a tile's unused lanes leave between its steps, so that no product is spent on them.
func packed[T simd.Float](values simd.Rows[T], lanes int) simd.Rows[T] {
	const vector = 16 // lanes
	tile, width := simd.TileLanes[T](), (lanes+vector-1)/vector*vector
	if 4*width > 3*tile {
		return values
	}
	steps := values.Length / tile
	for i := range values.Count {
		row := values.Row(i)
		for step := 1; step < steps; step++ {
			copy(row[step*width:][:width], row[step*tile:])
		}
	}
	values.Length = steps * width
	return values
}

// sums returns a row of the nodes' sums over the first n runs, and a row of their sums of squares.
func (p pass[T]) sums(ctx context.Context, n int, nodes []vexpr.Node) (*mat.Dense, error) {
	p.effort = nil // the work is slight beside a Gram matrix's
	parts, err := p.accumulate(ctx, p.split(n), nodes, 2, len(nodes), addSums[T])
	return total(parts), err
}

// grams returns, for each part, the inner products of the nodes over its transitions.
func (p pass[T]) grams(ctx context.Context, parts []span, nodes []vexpr.Node) ([]*mat.Dense, error) {
	grams, err := p.accumulate(ctx, parts, nodes, len(nodes), len(nodes), simd.AddGram[T])
	for _, gram := range grams {
		linalg.Mirror(gram)
	}
	return grams, err
}

// gram returns the inner products of the nodes over the first n runs.
func (p pass[T]) gram(ctx context.Context, n int, nodes []vexpr.Node) (*mat.Dense, error) {
	grams, err := p.grams(ctx, p.split(n), nodes)
	return total(grams), err
}

// roughness exceeds the relative error of a Gram matrix that was summed in single precision.
const roughness = 2e-6

// roughGram is gram in half the time. Its diagonal is raised by roughness, so that it stays positive definite.
func (p pass[T]) roughGram(ctx context.Context, n int, nodes []vexpr.Node) (*mat.Dense, error) {
	grams, err := p.accumulate(ctx, p.split(n), nodes, len(nodes), len(nodes), simd.AddRoughGram[T])
	gram := total(grams)
	linalg.Mirror(gram)
	for j := range nodes {
		gram.Set(j, j, gram.At(j, j)*(1+roughness))
	}
	return gram, err
}

func total(parts []*mat.Dense) *mat.Dense {
	sum := mat.DenseCopyOf(parts[0])
	for _, part := range parts[1:] {
		simd.Add(sum.RawMatrix().Data, sum.RawMatrix().Data, part.RawMatrix().Data)
	}
	return sum
}
