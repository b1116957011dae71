package mpc

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"example.com/planner/internal/spell"
	"example.com/planner/internal/yamlfile"
	"example.com/planner/problem"
	"example.com/planner/system"
)

// Settings is the mpc section of a system's file: its closed-loop task, and the defaults of
// Options that suit it. A system written in Go puts a Settings in Definition.MPC. All of it is optional.
type Settings struct {
	// Steps makes the task an ongoing one of this length, whose window keeps its size to the
	// end. Otherwise the task ends at its horizon, and the window shrinks as that comes near.
	Steps      int                `yaml:"steps"`
	Horizon    int                `yaml:"horizon"`
	Samples    int                `yaml:"samples"`
	Rollouts   int                `yaml:"rollouts"`
	Iterations int                `yaml:"iterations"`
	Warmup     int                `yaml:"warmup"`
	Knots      int                `yaml:"knots"`
	Std        map[string]float64 `yaml:"std"`
	// Guess is each control's first mean. The default is 0, or the middle of a range that does not surround 0.
	Guess map[string]float64 `yaml:"guess"`
	// Crash, if positive, makes leaving a stay region or entering an avoid region final:
	// the state freezes, and this is added to the cost once.
	Crash float64 `yaml:"crash"`
	// Task takes the place of the cost and the constraints of the system's task. It may use all states.
	Task    *Task   `yaml:"task"`
	Success Success `yaml:"success"`
}

// Task is what a closed-loop run is scored by.
type Task struct {
	Cost        problem.Cost         `yaml:"cost"`
	Constraints []problem.Constraint `yaml:"constraints"`
}

// Success is what a trial must do besides meeting the constraints. The controller does not see it.
type Success struct {
	// Expr is a condition on the states, which must hold at each of the last Hold steps; Hold is 1 by default.
	Expr string `yaml:"expr"`
	Hold int    `yaml:"hold"`
}

// SettingsOf returns a system's settings, and the closed-loop problem that they make.
func SettingsOf(sys *system.System) (s Settings, p *problem.Problem, err error) {
	s, _ = sys.MPC.(Settings)
	err = sys.DecodeMPC(&s, func() error {
		p = sys.Task.Clone()
		p.Horizon = cmp.Or(s.Steps, p.Horizon)
		if s.Task != nil {
			p.States = sys.States
			p.Cost = s.Task.Cost
			p.Constraints = slices.Clone(s.Task.Constraints)
		}
		return cmp.Or(s.checkNumbers(sys), yamlfile.Path{"task"}.Wrap(sys.Complete(p)), s.checkSuccess(sys))
	})
	return s, p, err
}

func (s Settings) checkNumbers(sys *system.System) error {
	numbers := map[string]float64{
		"steps": float64(s.Steps), "horizon": float64(s.Horizon),
		"samples": float64(s.Samples), "rollouts": float64(s.Rollouts),
		"iterations": float64(s.Iterations), "warmup": float64(s.Warmup), "knots": float64(s.Knots), "crash": s.Crash,
	}
	for _, key := range slices.Sorted(maps.Keys(numbers)) {
		if v := numbers[key]; !(v >= 0) || math.IsInf(v, 0) {
			return yamlfile.Path{key}.Errorf("must be finite and at least 0, not %v", v)
		}
	}
	return cmp.Or(
		yamlfile.Path{"std"}.Wrap(checkValues("control", s.Std, sys.Controls, 0)),
		yamlfile.Path{"guess"}.Wrap(checkValues("control", s.Guess, sys.Controls, -math.MaxFloat64)))
}

func (s Settings) checkSuccess(sys *system.System) error {
	if s.Success.Hold < 0 {
		return yamlfile.Path{"success", "hold"}.Errorf("must be at least 1, not %d", s.Success.Hold)
	}
	asCost := problem.Problem{States: sys.States, Controls: sys.Controls, Cost: problem.Cost{Terminal: s.Success.Expr}}
	if fault, ok := asCost.Validate().(*yamlfile.Error); ok {
		return yamlfile.Path{"success", "expr"}.Wrap(fault.Err)
	}
	return nil
}

// checkValues checks that values are given for known names, and are finite and at least the least.
func checkValues(kind string, values map[string]float64, known []string, least float64) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(known, name) {
			return yamlfile.Path{name}.Wrap(spell.Unknown(kind, name, known))
		}
		if v := values[name]; !(v >= least) || math.IsInf(v, 0) {
			return yamlfile.Path{name}.Errorf("%v is out of range; give a finite value, and no deviation below 0", v)
		}
	}
	return nil
}
