// Package wholerun holds the two estimators that take a run as one sample: its
// start and all its controls are the input of a kernel.
package wholerun

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/par"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
)

// Inputs maps a start and a plan to a kernel's input.
type Inputs struct {
	// Centre and Weight apply to (x_0, u_0, ..., u_N−1). Periods are the states'.
	Centre, Weight, Periods []float64
	Controls                int
	// Stride is how many steps are summed into one, to keep long plans short.
	Stride int
}

// NewInputs scales each channel by its standard deviation, unless raw. Plans are shortened to about most numbers.
func NewInputs(domain *support.Domain, steps int, raw bool, most int) Inputs {
	in := Inputs{Controls: len(domain.Controls), Stride: min((steps*len(domain.Controls)-1)/most+1, steps)}
	add := func(centre float64, r support.Range, share float64) {
		weight := 1.0
		if !raw {
			if weight = 0; r.Deviation > 0 {
				weight = 1 / r.Deviation
			}
		}
		in.Centre, in.Weight = append(in.Centre, centre), append(in.Weight, weight*share)
	}
	for k, r := range domain.States {
		add(domain.Starts[k].Mean, r, 1)
		if raw {
			r.Period = 0
		}
		in.Periods = append(in.Periods, r.Period)
	}
	for range steps {
		for _, r := range domain.Controls {
			add(r.Mean, r, 1/math.Sqrt(float64(in.Stride)))
		}
	}
	return in
}

func (in Inputs) width() int {
	steps := (len(in.Centre) - len(in.Periods)) / in.Controls
	return len(in.Periods) + (steps+in.Stride-1)/in.Stride*in.Controls
}

// Of returns a row for each case.
func (in Inputs) Of(cases []replay.Case) *mat.Dense {
	z, states := mat.NewDense(len(cases), in.width(), nil), len(in.Periods)
	par.Split(len(cases), len(in.Centre), func(i int) {
		c, row := &cases[i], z.RawRowView(i)
		for k, v := range c.Start {
			row[k] = support.Offset(v, in.Centre[k], in.Periods[k]) * in.Weight[k]
		}
		for t := range len(c.Plan) / in.Controls {
			into, from := row[states+t/in.Stride*in.Controls:], t*in.Controls
			for k, v := range c.Plan[from : from+in.Controls] {
				into[k] += (v - in.Centre[states+from+k]) * in.Weight[states+from+k]
			}
		}
	})
	return z
}

// Cases returns the case of each listed run.
func Cases(runs sample.Runs, list []int) []replay.Case {
	cases := make([]replay.Case, len(list))
	par.Split(len(list), runs.Steps*(len(runs.StateNames)+len(runs.ControlNames)), func(i int) {
		cases[i] = replay.LoggedCase(runs, list[i], runs.Steps)
	})
	return cases
}
