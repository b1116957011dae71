package planner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/planner/planner/internal/sample"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// resolve returns the problem with its horizon filled in, its start taken from any history, and its variables
// in the model's order.
func (m *Model) resolve(p *problem.Problem) (*problem.Problem, error) {
	p, err := checked(p)
	if err != nil {
		return nil, err
	}
	if err := m.matchColumns(p); err != nil {
		return nil, err
	}
	if p.Horizon == 0 && m.runs.Recordings != nil {
		p.Horizon = m.runs.Recordings.Steps
	}
	p.Horizon = cmp.Or(p.Horizon, m.runs.Steps)
	if history := m.options.History; history != nil {
		history, err = m.narrowHistory(history)
		if err != nil {
			return nil, err
		}
		p.Start = map[string]float64{}
		for k, name := range p.States {
			p.Start[name] = history.State(history.Steps, k)[0]
		}
	}
	o := m.options
	switch {
	case p.Horizon != m.runs.Steps && m.estimator != Stepwise:
		return nil, fmt.Errorf("the horizon is %d but the %s model was fitted to %d steps: fit it again with that horizon",
			p.Horizon, m.estimator, m.runs.Steps)
	case o.ClosedLoop && p.Horizon > MaxFeedbackHorizon:
		return nil, fmt.Errorf("the horizon is %d, above the limit of %d steps for feedback: give the problem a shorter one",
			p.Horizon, MaxFeedbackHorizon)
	case p.Ongoing && (!o.ClosedLoop || o.DP != nil):
		return nil, errors.New("the problem is ongoing, which only one feedback law can be: " +
			"use solve --loop closed, or leave out `ongoing`")
	}
	return p, cmp.Or(p.Validate(), m.checkForecast(p))
}

// matchColumns puts a problem's variables in the model's order.
func (m *Model) matchColumns(p *problem.Problem) error {
	states, controls := m.runs.StateNames, m.runs.ControlNames
	same := slices.Equal[[]string]
	// Expressions go by name, so their order is free.
	if !p.HasFuncs() && (m.options.DP == nil || m.options.DP.Actions == nil) {
		same = func(a, b []string) bool {
			return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
		}
	}
	if !same(p.States, states) || !same(p.Controls, controls) {
		return fmt.Errorf("the model was fitted to the states %v and the controls %v: "+
			"the problem must list the same, or be fitted anew", states, controls)
	}
	for _, name := range m.runs.ExogenousNames {
		if !slices.Contains(p.Exogenous, name) {
			return fmt.Errorf("the model was fitted with the exogenous signal %q: the problem must list it, or be fitted anew",
				name)
		}
	}
	p.States, p.Controls = states, controls
	return nil
}

func (m *Model) narrowHistory(history *trajectory.Set) (*trajectory.Set, error) {
	if history.Len() != 1 {
		return nil, fmt.Errorf("the history has %d runs: give the one that leads up to the start", history.Len())
	}
	narrow, err := sample.Narrow(history.Head(history.Length(0)), "rows of the history", sample.ColumnsOf(m.runs.Set))
	if err != nil || narrow.Steps == 0 {
		return narrow, err
	}
	if len(narrow.ExogenousNames) < len(m.runs.ExogenousNames) {
		return nil, fmt.Errorf("the history lacks some of the exogenous signals %v, which act on the plant: add them",
			m.runs.ExogenousNames)
	}
	narrow.Lengths = nil
	return narrow, sample.Check(narrow)
}

// checkForecast makes sure that every exogenous signal is logged or foreseen, for the whole horizon.
func (m *Model) checkForecast(p *problem.Problem) error {
	forecast, known := m.options.Forecast, m.runs.ExogenousNames
	if forecast != nil {
		known = slices.Concat(known, forecast.ExogenousNames)
		if forecast.Len() == 0 || len(p.Exogenous) == 0 {
			return errors.New("a forecast needs at least one row, and the problem must list its signals under `exogenous`")
		}
		for run, id := range forecast.IDs {
			for k, name := range forecast.ExogenousNames {
				for t := range forecast.Length(run) + 1 {
					if v := forecast.Exogenous(t, k)[run]; isUndefined(v) {
						return fmt.Errorf("run %s of the forecast has %g for %s at step %d: correct it", id, v, name, t)
					}
				}
			}
			if rows := forecast.Length(run) + 1; rows < p.Horizon {
				return fmt.Errorf("run %s of the forecast has %d rows, and the horizon is %d steps: "+
					"extend it, or lower the horizon", id, rows, p.Horizon)
			}
		}
	}
	for _, name := range p.Exogenous {
		if !slices.Contains(known, name) {
			return fmt.Errorf("the log lacks the exogenous signal %q: give it in a forecast, or correct its name", name)
		}
	}
	return nil
}

// startWords says which start a promise is for.
func (m *Model) startWords(p *problem.Problem) string {
	var fixed []string
	for _, name := range p.States {
		if value, isFixed := p.Start[name]; isFixed {
			fixed = append(fixed, fmt.Sprintf("%s = %.6g", name, value))
		}
	}
	values, logged := strings.Join(fixed, ", "), "the logged starts"
	if m.runs.Recordings != nil {
		logged = "any moment of the recording"
	}
	if m.estimator == Direct {
		logged = "the mean of the logged starts"
	}
	switch {
	case m.options.History != nil:
		return "the last row of the history: " + values
	case len(fixed) == 0:
		return logged
	case len(fixed) < len(p.States):
		return values + ", and otherwise " + logged
	}
	return values
}
