package problem

import (
	"maps"
	"slices"

	"example.com/planner/internal/spell"
	"example.com/planner/internal/yamlfile"
)

// Limits on the size of a problem.
const (
	MaxVariables   = 4096 // states, and controls
	MaxHorizon     = 100_000
	MaxPreview     = 1000
	MaxConstraints = 256
	MaxRegions     = 4096 // in one constraint
	MaxVertices    = 4096 // in one polygon
	MaxAngleAxes   = 8    // in one ball or box to avoid, between steps
)

// Error is a fault in a problem, with its place and, if it came from YAML, its line.
type Error = yamlfile.Error

// Validate returns the first fault in the problem, as an *Error.
func (p *Problem) Validate() error {
	checks := []func() error{p.validateNames, p.validateSettings, p.validateConstraints, p.validateExpressions}
	for _, check := range checks {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (p *Problem) validateNames() error {
	seen := map[string]string{}
	for _, list := range []struct {
		key    string
		names  []string
		fewest int
	}{{"states", p.States, 1}, {"controls", p.Controls, 1}, {"exogenous", p.Exogenous, 0}} {
		at := yamlfile.Path{list.key}
		if n := len(list.names); n < list.fewest || n > MaxVariables {
			return at.Errorf("list from %d to %d column names, not %d", list.fewest, MaxVariables, n)
		}
		for i, name := range list.names {
			if name == "" {
				return at.To(i).Errorf("a name cannot be empty")
			}
			if first, repeated := seen[name]; repeated {
				return at.To(i).Errorf("%q is already among the %s; list it once", name, first)
			}
			seen[name] = list.key
		}
	}
	if err := validateMembers(p.Degrees, "state", p.States, yamlfile.Path{"degrees"}); err != nil {
		return err
	}
	return validateMembers(p.Angles, "state", p.States, yamlfile.Path{"angles"})
}

func (p *Problem) validateSettings() error {
	for _, name := range slices.Sorted(maps.Keys(p.Start)) {
		at := yamlfile.Path{"start", name}
		if !finite(p.Start[name]) {
			return at.Errorf("must be finite, not %v", p.Start[name])
		}
		if err := validateMember(name, "state", p.States, at); err != nil {
			return err
		}
	}
	switch {
	case p.Horizon < 0 || p.Horizon > MaxHorizon:
		return yamlfile.Path{"horizon"}.Errorf("must be from 1 to %d steps, not %d", MaxHorizon, p.Horizon)
	case !p.Resample.isValid():
		return yamlfile.Path{"resample"}.Errorf("must be a positive time step, not %v", p.Resample)
	case p.Columns.Controls != "" && p.Columns.Controls != PreviousControls:
		return yamlfile.Path{"columns", "controls"}.Errorf("can only be %q, not %q", PreviousControls, p.Columns.Controls)
	}
	if p.Preview < 0 || p.Preview > MaxPreview || p.Preview > 0 && len(p.Exogenous) == 0 {
		return yamlfile.Path{"preview"}.Errorf("must be from 0 to %d steps, of signals listed under exogenous", MaxPreview)
	}
	if err := validateIntervals(p.Bounds, "control", p.Controls, yamlfile.Path{"bounds"}); err != nil {
		return err
	}
	return p.validateRates()
}

func (p *Problem) validateRates() error {
	if err := validateIntervals(p.Rates, "control", p.Controls, yamlfile.Path{"rates"}); err != nil {
		return err
	}
	for _, name := range p.Controls {
		if rate := p.Rate(name); rate[0] > 0 || rate[1] < 0 {
			at := yamlfile.Path{"rates", name}
			return at.Errorf("%v forbids holding the control still; write [fall, rise], as in [-0.2, 0.2]", rate)
		}
	}
	return nil
}

func (p *Problem) validateConstraints() error {
	if n := len(p.Constraints); n > MaxConstraints {
		return yamlfile.Path{"constraints"}.Errorf("%d are more than the limit of %d", n, MaxConstraints)
	}
	for i, c := range p.Constraints {
		at := yamlfile.Path{"constraints", i}
		regions := len(c.Avoid) + len(c.Stay) + len(c.Reach)
		isTaken := slices.ContainsFunc(p.Constraints[:i], func(other Constraint) bool { return other.Name == c.Name })
		switch {
		case c.Name == "" || isTaken:
			return at.To("name").Errorf("each constraint needs a name of its own, not %q", c.Name)
		case !(c.Delta >= 0 && c.Delta <= 1):
			return at.To("delta").Errorf("is a probability from 0 to 1, not %v; write 0.05 for 5%%", c.Delta)
		case regions == 0 || regions > MaxRegions:
			return at.Errorf("give from 1 to %d regions under avoid, stay and reach, not %d", MaxRegions, regions)
		}
		for j, r := range c.Avoid {
			angles := slices.DeleteFunc(r.Axes(), func(name string) bool { return !p.IsAngle(name) })
			if len(angles) > MaxAngleAxes && c.ChecksSegments() {
				return at.To("avoid", j).Errorf("spans %d angles, and the limit is %d unless between_steps is false",
					len(angles), MaxAngleAxes)
			}
		}
	}
	return p.eachRegion(p.validateRegion)
}

// eachRegion visits every region with its place, up to the first error.
func (p *Problem) eachRegion(visit func(Region, yamlfile.Path) error) error {
	for i, c := range p.Constraints {
		lists := map[string][]Region{"avoid": c.Avoid, "stay": c.Stay, "reach": c.Reach}
		for _, key := range []string{"avoid", "stay", "reach"} {
			for j, region := range lists[key] {
				if err := visit(region, yamlfile.Path{"constraints", i, key, j}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// validateMembers checks that names are known and different.
func validateMembers(names []string, kind string, known []string, at yamlfile.Path) error {
	for i, name := range names {
		if err := validateMember(name, kind, known, at.To(i)); err != nil {
			return err
		}
		if slices.Contains(names[:i], name) {
			return at.To(i).Errorf("%q is repeated; list it once", name)
		}
	}
	return nil
}

func validateMember(name, kind string, known []string, at yamlfile.Path) error {
	if slices.Contains(known, name) {
		return nil
	}
	return at.Wrap(spell.Unknown(kind, name, known))
}
