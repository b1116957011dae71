package dataset

import (
	"math"
	"slices"

	"example.com/planner/dataset/internal/table"
	"example.com/planner/internal/par"
	"example.com/planner/trajectory"
)

// assemble lays a frame out as a set of r.steps steps. before counts the runs of earlier frames.
func (r *reader) assemble(f *frame, before int) (*trajectory.Set, error) {
	f = &frame{runs: r.pieces(f.runs), columns: f.columns}
	if len(f.runs)*(r.steps+1)*r.width > 2*table.MaxValues {
		return nil, r.errorf("most runs are far shorter than the horizon of %d; lower `horizon`", r.schema.Horizon)
	}
	set := trajectory.NewSet(r.schema.States, r.schema.Controls, len(f.runs), r.steps)
	if len(r.schema.Exogenous) > 0 {
		set.AddExogenous(r.schema.Exogenous)
	}
	r.describeRuns(set, f, before)
	for i, own := range f.runs {
		if steps := own.Len() - r.finalRows(); steps < r.steps {
			if set.Lengths == nil {
				set.Lengths = slices.Repeat([]int{r.steps}, len(f.runs))
			}
			set.Lengths[i] = steps
		}
	}
	par.Split(r.width, len(f.runs)*r.steps, func(variable int) {
		lanesOf(set, variable).fill(f.columns[variable], f.runs)
	})
	return set, nil
}

// describeRuns gives a set the IDs, groups, order and cuts of a frame's runs. All blocks get the same fields.
func (r *reader) describeRuns(set *trajectory.Set, f *frame, before int) {
	set.Order = r.loggedOrder(f, before)
	f.namePieces()
	hasPieces := r.steps > 0 && r.census.longest() > r.steps+1 && r.finalRows() > 0
	hasCuts := hasPieces || r.census.hasCuts
	set.IDs = make([]trajectory.ID, len(f.runs))
	for i, own := range f.runs {
		set.IDs[i] = own.id
		if r.group != table.None {
			set.Groups = append(set.Groups, own.group)
		}
		if hasCuts {
			set.Cut = append(set.Cut, own.cut)
		}
	}
}

// pieces cuts runs, but not candidates, of more than r.steps steps. Each piece begins where the one before ends.
func (r *reader) pieces(runs []run) []run {
	if r.census.longest() <= r.steps+1 {
		return runs
	}
	pieces := make([]run, 0, len(runs))
	for _, own := range runs {
		for r.finalRows() > 0 && own.Len() > r.steps+1 {
			pieces = append(pieces, own.part(own.Lo, own.Lo+r.steps+1, true))
			own = own.part(own.Lo+r.steps, own.Hi, true)
			own.began += float64(r.steps) * r.census.timeStep()
		}
		pieces = append(pieces, own)
	}
	return pieces
}

// lanes is one variable of a set: its value at step t of a run is data[t·stride + run].
type lanes struct {
	data          []float64
	stride, steps int
	// unused is 1 for a control beside readings, whose last row is not part of the run.
	unused int
}

// lanesOf returns a variable, counting through the states, the exogenous signals and the controls.
func lanesOf(set *trajectory.Set, variable int) lanes {
	runs, states := set.Len(), len(set.StateNames)
	readings := states + len(set.ExogenousNames)
	switch {
	case variable < states:
		return lanes{set.X[variable*runs:], states * runs, set.Steps + 1, 0}
	case variable < readings:
		return lanes{set.W[(variable-states)*runs:], len(set.ExogenousNames) * runs, set.Steps + 1, 0}
	}
	first := min((variable-readings)*runs, len(set.U))
	return lanes{set.U[first:], len(set.ControlNames) * runs, set.Steps, min(readings, 1)}
}

// fill copies the runs' rows of a column. A run that ends early is padded with NaN.
func (l lanes) fill(values []float64, runs []run) {
	const tile = 64 // runs whose rows stay in the cache while their lanes are written
	var starts, ends [tile]int
	for first := 0; first < len(runs); first += tile {
		n := min(tile, len(runs)-first)
		shortest := l.steps
		for i := range n {
			starts[i], ends[i] = runs[first+i].Lo, runs[first+i].Hi-l.unused
			shortest = min(shortest, ends[i]-starts[i])
		}
		for t := range shortest {
			lane, later := l.data[t*l.stride+first:][:n], values[t:]
			for i, start := range starts[:n] {
				lane[i] = later[start]
			}
		}
		for t := shortest; t < l.steps; t++ {
			lane := l.data[t*l.stride+first:][:n]
			for i, start := range starts[:n] {
				if start+t < ends[i] {
					lane[i] = values[start+t]
				} else {
					lane[i] = math.NaN()
				}
			}
		}
	}
}

// rows is the inverse of fill, for runs that follow one another from row 0. They begin at the set's run first.
func (l lanes) rows(runs []run, first int) []float64 {
	values := table.Missing(runs[len(runs)-1].Hi)
	for i, own := range runs {
		for t := range own.Len() - l.unused {
			values[own.Lo+t] = l.data[t*l.stride+first+i]
		}
	}
	return values
}
