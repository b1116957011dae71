package sample

import (
	"fmt"
	"slices"

	"example.com/planner/internal/score"
	"example.com/planner/trajectory"
)

// Columns names the variables of a set.
type Columns struct{ States, Controls, Exogenous []string }

// ColumnsOf returns the names of a set's variables.
func ColumnsOf(set *trajectory.Set) Columns {
	return Columns{set.StateNames, set.ControlNames, set.ExogenousNames}
}

// Narrow returns the named columns of a set. Exogenous signals that it lacks are left out.
// what names the set in errors.
func Narrow(set *trajectory.Set, what string, wanted Columns) (*trajectory.Set, error) {
	lacks := func(name string) bool { return !slices.Contains(set.ExogenousNames, name) }
	wanted.Exogenous = slices.DeleteFunc(slices.Clone(wanted.Exogenous), lacks)
	out := *set
	out.StateNames, out.ControlNames, out.ExogenousNames = wanted.States, wanted.Controls, wanted.Exogenous
	for _, part := range []struct {
		kind       string
		want, have []string
		values     *[]float64
	}{
		{"state", wanted.States, set.StateNames, &out.X},
		{"control", wanted.Controls, set.ControlNames, &out.U},
		{"exogenous signal", wanted.Exogenous, set.ExogenousNames, &out.W},
	} {
		if slices.Equal(part.want, part.have) {
			continue
		}
		at, err := score.Columns(part.kind, part.want, part.have)
		if err != nil {
			return nil, fmt.Errorf("the %s do not fit the problem: %w", what, err)
		}
		var picked []float64
		for step := range slices.Chunk(*part.values, len(part.have)*set.Len()) {
			for _, k := range at {
				picked = append(picked, step[k*set.Len():][:set.Len()]...)
			}
		}
		*part.values = picked
	}
	return &out, nil
}

// Plan returns the first steps of a run's controls, laid out [step][control].
func Plan(runs *trajectory.Set, run, steps int) []float64 {
	plan := make([]float64, steps*len(runs.ControlNames))
	for at := range plan {
		plan[at] = runs.U[at*runs.Len()+run]
	}
	return plan
}
