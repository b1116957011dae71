package system

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"example.com/planner/internal/dynamics"
	"example.com/planner/internal/score"
	"example.com/planner/internal/spell"
	"example.com/planner/internal/yamlfile"
	"example.com/planner/problem"
)

// Definition describes a system, as a YAML file does. Its expressions are those of a problem, and may
// also draw: normal(mean, sd), uniform(low, high), beta(a, b), gamma(shape, scale), lognormal(mu, sigma),
// exponential(mean), laplace(mean, scale), student(degrees) and bernoulli(p).
type Definition struct {
	Name        string   `yaml:"name"`
	Description string   `yaml:"description"`
	States      []string `yaml:"states"`
	Controls    []string `yaml:"controls"`
	// Hidden lists the states that logs leave out.
	Hidden []string `yaml:"hidden"`
	// Bounds are the limits at which controls saturate.
	Bounds    map[string]problem.Interval `yaml:"bounds"`
	Constants map[string]float64          `yaml:"constants"`
	// Parameters are drawn once per run, and never logged.
	Parameters map[string]string `yaml:"parameters"`
	// Exogenous defines signals that nobody controls, from t, the constants, the parameters, each other and
	// their own prev(), which is 0 at step 0. They are logged, and every other expression of a step may read them.
	Exogenous map[string]string `yaml:"exogenous"`
	// Start draws the first state of a logged run. A state left out starts as in Task, or at 0.
	Start map[string]string `yaml:"start"`
	// Let names values that are computed at each step, in whatever order they need.
	Let map[string]string `yaml:"let"`

	// Exactly one of Next, Process, MuJoCo and Simulator says what follows a state.
	Next      map[string]string `yaml:"next"`
	Process   *Process          `yaml:"process"`
	MuJoCo    *MuJoCo           `yaml:"mujoco"`
	Simulator Simulator         `yaml:"-"`
	// Inputs lists the constants, parameters and let values that a Process or Simulator is given.
	Inputs []string `yaml:"inputs"`

	Logging Logging `yaml:"logging"`
	// Task is the problem that logs carry. Its states, controls and exogenous signals default to the system's.
	Task *problem.Problem `yaml:"task"`
	// MPC holds the settings of the sampling controllers; see System.DecodeMPC.
	MPC any `yaml:"mpc"`

	learned dynamics.Learned
}

// Logging is the controller under which runs are recorded.
type Logging struct {
	// Draws are made once per run; Let and Controls are computed at each step.
	Draws map[string]string `yaml:"draws"`
	Let   map[string]string `yaml:"let"`
	// Controls left out are uniform within their bounds, or else standard normal.
	Controls map[string]string `yaml:"controls"`
	// Controller, if set, takes the place of the expressions.
	Controller Controller `yaml:"-"`
}

// complete checks everything but the expressions, and fills in defaults without touching the caller's maps.
func (d *Definition) complete() error {
	if err := (&problem.Problem{States: d.States, Controls: d.Controls, Bounds: d.Bounds}).Validate(); err != nil {
		return err
	}
	inputs := slices.Concat(keys(d.Constants), keys(d.Parameters), keys(d.Exogenous), keys(d.Let))
	err := cmp.Or(
		d.checkNamesDiffer(), d.checkKind(),
		allKnown("state", d.Hidden, d.States, "hidden"),
		allKnown("state", keys(d.Start), d.States, "start"),
		allKnown("control", keys(d.Logging.Controls), d.Controls, "logging", "controls"),
		allKnown("constant, parameter, exogenous signal or let value", d.Inputs, inputs, "inputs"))
	if err != nil {
		return err
	}
	d.Task = cmp.Or(d.Task, new(problem.Problem)).Clone()
	if err := d.Complete(d.Task); err != nil {
		return yamlfile.Path{"task"}.Wrap(err)
	}
	d.fillDefaults()
	return nil
}

func (d *Definition) fillDefaults() {
	start, controls := map[string]string{}, map[string]string{}
	if _, own := d.Simulator.(Starter); !own {
		for name, value := range d.Task.Start {
			start[name] = literal(value)
		}
	}
	for _, name := range d.Controls {
		controls[name] = "normal(0, 1)"
		if bound, ok := d.Bounds[name]; ok && !math.IsInf(bound[1]-bound[0], 0) {
			controls[name] = fmt.Sprintf("uniform(%s, %s)", literal(bound[0]), literal(bound[1]))
		}
	}
	maps.Copy(start, d.Start)
	maps.Copy(controls, d.Logging.Controls)
	d.Start, d.Logging.Controls = start, controls
	if d.Task.Bounds == nil && len(d.Task.Controls) == len(d.Controls) {
		d.Task.Bounds = d.Bounds
	}
}

func (d *Definition) checkNamesDiffer() error {
	owner := map[string]string{}
	for _, section := range []struct {
		at    yamlfile.Path
		names []string
	}{
		{yamlfile.Path{"states"}, d.States}, {yamlfile.Path{"controls"}, d.Controls},
		{yamlfile.Path{"constants"}, keys(d.Constants)}, {yamlfile.Path{"parameters"}, keys(d.Parameters)},
		{yamlfile.Path{"exogenous"}, keys(d.Exogenous)}, {yamlfile.Path{"let"}, keys(d.Let)},
		{yamlfile.Path{"logging", "draws"}, keys(d.Logging.Draws)}, {yamlfile.Path{"logging", "let"}, keys(d.Logging.Let)},
	} {
		for _, name := range section.names {
			if name == "t" {
				return section.at.To(name).Errorf("t is the number of the step; choose another name")
			}
			if first, taken := owner[name]; taken {
				return section.at.To(name).Errorf("the name is already used under %s; choose another", first)
			}
			owner[name] = section.at.String()
		}
	}
	return nil
}

func (d *Definition) checkKind() error {
	at := yamlfile.Path{"next"}
	switch {
	case d.Process != nil && (len(d.Next) > 0 || d.Simulator != nil), d.Simulator != nil && len(d.Next) > 0:
		return at.Errorf("give only one of next, process and a Go simulator")
	case d.Process != nil:
		return d.Process.check()
	case d.Simulator != nil, d.learned != nil:
		return nil
	}
	if err := allKnown("state", keys(d.Next), d.States, "next"); err != nil {
		return err
	}
	for _, name := range d.States {
		if _, ok := d.Next[name]; !ok {
			return at.Errorf("the state %q has no equation; add one, or run an external simulator with process", name)
		}
	}
	return nil
}

// fits checks that a valid problem speaks of this system.
func (d *Definition) fits(p *problem.Problem) error {
	variables := slices.Concat(d.States, d.signals())
	if _, err := score.Columns("state", p.States, variables); err != nil {
		return yamlfile.Path{"states"}.Errorf("not of this system: %v", err)
	}
	if _, err := score.Columns("exogenous signal", p.Exogenous, variables); err != nil {
		return yamlfile.Path{"exogenous"}.Errorf("not of this system: %v", err)
	}
	if _, err := score.Columns("control", p.Controls, d.Controls); err != nil {
		return yamlfile.Path{"controls"}.Errorf("not of this system: %v", err)
	}
	return nil
}

func (d *Definition) signals() []string {
	if d.learned != nil {
		return d.Task.Exogenous
	}
	return keys(d.Exogenous)
}

func allKnown(kind string, names, known []string, section ...any) error {
	for _, name := range names {
		if !slices.Contains(known, name) {
			return yamlfile.Path(section).To(name).Wrap(spell.Unknown(kind, name, known))
		}
	}
	return nil
}
