// Package wholerun holds the two estimators that take a run as one sample: its
// start and all its controls are the input of a kernel.
package wholerun

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/par"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
	"example.com/planner/trajectory"
)

// Attempt is a start, and a plan laid out [step][control].
type Attempt struct{ Start, Plan []float64 }

// attempts returns the start and the first steps of each listed run.
func attempts(runs *trajectory.Set, list []int, steps int) []Attempt {
	all, starts := make([]Attempt, len(list)), runs.States(0)
	par.Split(len(list), steps*len(runs.ControlNames), func(i int) {
		all[i] = Attempt{support.Row(starts, list[i]), sample.Plan(runs, list[i], steps)}
	})
	return all
}

// Inputs maps an attempt to a kernel's input.
type Inputs struct {
	// Centre and Weight apply to (x_0, u_0, ..., u_N−1). Periods are the states'.
	Centre, Weight, Periods []float64
	Controls                int
	// Stride is how many steps are summed into one, to keep long plans short.
	Stride int
}

// newInputs scales each channel by its standard deviation, unless raw. Plans are shortened to about most numbers.
func newInputs(domain *support.Domain, steps int, raw bool, most int) Inputs {
	in := Inputs{Controls: len(domain.Controls), Stride: min((steps*len(domain.Controls)-1)/most+1, steps)}
	add := func(centre float64, s support.Summary, weight float64) {
		switch {
		case raw:
		case s.Deviation > 0:
			weight /= s.Deviation
		default:
			weight = 0
		}
		in.Centre = append(in.Centre, centre)
		in.Weight = append(in.Weight, weight)
	}
	in.Periods = domain.Periods()
	if raw {
		clear(in.Periods)
	}
	for k, s := range domain.States {
		add(domain.Starts[k].Mean, s, 1)
	}
	for range steps {
		for _, s := range domain.Controls {
			add(s.Mean, s, 1/math.Sqrt(float64(in.Stride)))
		}
	}
	return in
}

func (in Inputs) steps() int { return (len(in.Centre) - len(in.Periods)) / in.Controls }

// Of returns a row for each attempt.
func (in Inputs) Of(attempts []Attempt) *mat.Dense {
	states := len(in.Periods)
	z := mat.NewDense(len(attempts), states+(in.steps()+in.Stride-1)/in.Stride*in.Controls, nil)
	par.Split(len(attempts), len(in.Centre), func(i int) {
		row := z.RawRowView(i)
		for k, v := range attempts[i].Start {
			row[k] = support.Offset(v, in.Centre[k], in.Periods[k]) * in.Weight[k]
		}
		for at, v := range attempts[i].Plan {
			t, k := at/in.Controls, at%in.Controls
			row[states+t/in.Stride*in.Controls+k] += (v - in.Centre[states+at]) * in.Weight[states+at]
		}
	})
	return z
}
