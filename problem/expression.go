package problem

import (
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/yamlfile"
)

func (p *Problem) validateExpressions() error {
	g := vexpr.NewGraph()
	scope := map[string]vexpr.Node{"t": g.Step()}
	for _, name := range p.Signals() {
		scope[name] = g.Lane()
		scope[vexpr.Previous(name)] = g.Lane()
	}
	check := func(src string, at yamlfile.Path) error {
		if src == "" {
			return nil
		}
		_, err := g.Parse(src, scope)
		return at.Wrap(err)
	}
	if err := check(p.Cost.Running, yamlfile.Path{"cost", "running"}); err != nil {
		return err
	}
	terminal := yamlfile.Path{"cost", "terminal"}
	names, _ := vexpr.Names(p.Cost.Terminal) // check reports a syntax error
	for _, name := range p.Controls {
		if slices.Contains(names, name) {
			return terminal.Errorf("%q is a control, and the last step has none; "+
				"write prev(%[1]s) for the last one applied", name)
		}
	}
	if err := check(p.Cost.Terminal, terminal); err != nil {
		return err
	}
	return p.eachRegion(func(r Region, at yamlfile.Path) error { return check(r.Expr, at.To("expr")) })
}
