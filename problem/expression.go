package problem

import (
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/yamlfile"
)

func (p *Problem) validateExpressions() error {
	g := vexpr.NewGraph()
	ofStates, ofAll := map[string]vexpr.Node{"t": g.Step()}, map[string]vexpr.Node{"t": g.Step()}
	for _, name := range p.States {
		ofStates[name], ofAll[name] = g.Lane(), g.Lane()
	}
	for _, name := range p.Controls {
		ofAll[name] = g.Lane()
	}
	check := func(src string, scope map[string]vexpr.Node, at yamlfile.Path) error {
		if src == "" {
			return nil
		}
		names, _ := vexpr.Names(src) // Parse reports a syntax error
		for _, name := range names {
			if _, known := scope[name]; !known && slices.Contains(p.Controls, name) {
				return at.Errorf("%q is a control, and only the running cost can use controls; limit a control with bounds", name)
			}
		}
		_, err := g.Parse(src, scope)
		return at.Wrap(err)
	}
	if err := check(p.Cost.Running, ofAll, yamlfile.Path{"cost", "running"}); err != nil {
		return err
	}
	if err := check(p.Cost.Terminal, ofStates, yamlfile.Path{"cost", "terminal"}); err != nil {
		return err
	}
	return p.eachRegion(func(r Region, at yamlfile.Path) error { return check(r.Expr, ofStates, at.To("expr")) })
}
