package migrate

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/law"
	"example.com/planner/policy"
	"example.com/planner/problem"
)

type node = vexpr.Node

// feedbackFile is a feedback policy of format 1. Its other fields are those of any policy.
type feedbackFile struct {
	policy.Mixed
	Lags  []lag `json:"lags"`
	Rules []struct {
		Weight float64 `json:"weight"`
		ByStep []rule  `json:"law"`
	} `json:"mixture"`
}

func readFeedback(data []byte) (*policy.Mixed, error) {
	var file feedbackFile
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("the policy is damaged: %w", err)
	}
	p, err := problem.Parse([]byte(file.Problem))
	if err != nil {
		return nil, fmt.Errorf("the policy's problem: %w", err)
	}
	m, err := file.convert(p)
	if err != nil {
		return nil, fmt.Errorf("the policy is damaged: %w", err)
	}
	return m, nil
}

func (f *feedbackFile) convert(p *problem.Problem) (*policy.Mixed, error) {
	remembered := newMemory(p, f.Lags)
	if slices.ContainsFunc(f.Lags, remembered.lacks) {
		return nil, errors.New(`"lags" does not fit the problem`)
	}
	m := f.Mixed
	m.Format = policy.FormatClosed
	m.States, m.Controls = p.States, p.Controls
	m.Steps = p.Horizon
	for i, entry := range f.Rules {
		l, err := compile(entry.ByStep, remembered)
		if err != nil {
			return nil, fmt.Errorf("mixture[%d]: %w", i, err)
		}
		m.Mixture = append(m.Mixture, policy.Entry{Weight: entry.Weight, Law: l})
		for _, r := range entry.ByStep {
			m.Limits = r.widen(m.Limits)
		}
	}
	return &m, m.Validate()
}

// compile makes one law of a rule for each step: the rules are padded to one size, and become the rows of its table.
func compile(rules []rule, remembered memory) (*policy.Law, error) {
	p := remembered.problem
	if len(rules) == 0 || len(rules) != p.Horizon {
		return nil, fmt.Errorf("it needs a rule for each of the %d steps", p.Horizon)
	}
	s := sizes{coordinates: len(p.States) + remembered.len(), controls: len(p.Controls), angles: rules[0].Angles}
	for t, r := range rules {
		if !r.fits(s) {
			return nil, fmt.Errorf("the rule of step %d does not fit the problem's states and controls", t)
		}
		s.centres, s.actions = max(s.centres, len(r.Centres)), max(s.actions, len(r.Offsets))
	}
	var table []float64
	for _, r := range rules {
		table = append(table, r.row(s)...)
	}
	body := func(g *vexpr.Graph, in law.Inputs) (controls []node, outside node) {
		remembered.around(g, in.States, func(coordinates []node) []node {
			controls, outside = emitRule(g, s, in.Row, coordinates)
			return controls
		})
		return controls, outside
	}
	return law.Compile(body, law.Shape{States: len(p.States), Row: len(table) / len(rules)}, table)
}
