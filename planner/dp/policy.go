package dp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"example.com/planner/internal/policyfile"
	"example.com/planner/policy"
	"example.com/planner/policy/migrate"
	"example.com/planner/problem"
)

// Format is the version of the file layout.
const Format = 1

// Policy is a probability distribution over feedback laws. It is read-only and safe to share.
type Policy struct {
	Summary
	entries []entry
	memory  memory
	updater *updater
}

// Summary is what is known of a policy, under the names that a policy.Mixed uses.
type Summary struct {
	Format int `json:"format"`
	// Kind is policy.Feedback.
	Kind     string   `json:"kind"`
	States   []string `json:"states"`
	Controls []string `json:"controls"`
	// Estimator is "dp", or "greedy" for the forward form.
	Estimator   string              `json:"estimator"`
	Confidence  float64             `json:"confidence"`
	Basis       string              `json:"basis"`
	Cost        float64             `json:"cost"`
	Constraints []policy.Constraint `json:"constraints"`
}

type entry struct {
	Weight float64 `json:"weight"`
	Law    law     `json:"law"`
}

func (e entry) weight() float64 { return e.Weight }

// document is a policy as its file holds it.
type document struct {
	Summary
	Problem string  `json:"problem"`
	Lags    []lag   `json:"lags,omitempty"`
	Mixture []entry `json:"mixture"`
}

func newPolicy(m memory) *Policy {
	return &Policy{memory: m, updater: m.newUpdater(), Summary: Summary{
		Format: Format, Kind: policy.Feedback, States: m.problem.States, Controls: m.problem.Controls,
		Estimator: "dp", Basis: policy.EstimatedFromLogs, Constraints: []policy.Constraint{},
	}}
}

// Problem returns the problem solved, with its start and horizon filled in.
func (p *Policy) Problem() *problem.Problem { return p.memory.problem.Clone() }

// Weights returns the probability of each law.
func (p *Policy) Weights() (weights []float64) {
	for _, e := range p.entries {
		weights = append(weights, e.Weight)
	}
	return weights
}

// Write writes the policy as JSON. Its problem must have no Go functions.
func (p *Policy) Write(w io.Writer) error {
	text, err := p.memory.problem.YAML()
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document{p.Summary, text, p.memory.lags, p.entries})
}

// Mixed returns the policy in the form that package policy runs.
func (p *Policy) Mixed() (*policy.Mixed, error) {
	var file bytes.Buffer
	if err := p.Write(&file); err != nil {
		return nil, err
	}
	return migrate.Read(&file)
}

// Load reads and validates a policy file.
func Load(path string) (*Policy, error) { return policyfile.Load(path, Read) }

// Read reads and validates a policy.
func Read(r io.Reader) (*Policy, error) {
	var d document
	err := policyfile.Decode(r, &d, "dp")
	switch {
	case d.Kind == policy.Feedback && d.Format != Format:
		return nil, fmt.Errorf(`"format" is %d, but this version reads feedback policies of format %d`, d.Format, Format)
	case err != nil:
		return nil, err
	case d.Kind != policy.Feedback:
		return nil, errors.New("not a feedback policy, as planner dp --out writes it")
	}
	task, err := problem.Parse([]byte(d.Problem))
	if err != nil {
		return nil, fmt.Errorf("the policy's problem: %w", err)
	}
	m := newMemory(task, d.Lags)
	if err := d.restore(m); err != nil {
		return nil, fmt.Errorf("the policy is damaged: %w", err)
	}
	p := newPolicy(m)
	d.States, d.Controls = p.States, p.Controls
	p.Summary, p.entries = d.Summary, d.Mixture
	return p, nil
}

func (d *document) restore(m memory) error {
	if !m.valid() {
		return errors.New(`"lags" does not fit the problem`)
	}
	for i, e := range d.Mixture {
		if len(e.Law) == 0 || len(e.Law) != m.problem.Horizon {
			return fmt.Errorf("mixture[%d] needs a rule for each of the %d steps", i, m.problem.Horizon)
		}
		for t, r := range e.Law {
			if err := r.restore(len(m.problem.States)+m.len(), len(m.problem.Controls)); err != nil {
				return fmt.Errorf("mixture[%d], the rule of step %d: %w", i, t, err)
			}
		}
	}
	return policyfile.CheckWeights(d.Mixture, entry.weight)
}
