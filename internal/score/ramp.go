package score

import (
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/problem"
)

// withinRounding shrinks a rate, so that rounding cannot carry a change past it.
const withinRounding = 1 - 1e-9

// Ramp returns the value nearest to u that a control's rate allows after last.
func Ramp(p *problem.Problem, control string, u, last float64) float64 {
	rate, limited := p.Rates[control]
	if !limited {
		return u
	}
	return min(max(u, last+withinRounding*rate[0]), last+withinRounding*rate[1])
}

// RampPlan holds a plan, which has a row of the named controls for each step, to the problem's rates in place.
func RampPlan(p *problem.Problem, controls []string, plan [][]float64) {
	for t := 1; t < len(plan); t++ {
		for k, name := range controls {
			plan[t][k] = Ramp(p, name, plan[t][k], plan[t-1][k])
		}
	}
}

// Ramped is RampPlan within a scan. resumed is as in Scorer.
func Ramped(g *vexpr.Graph, p *problem.Problem, controls []string, u []node, resumed map[string]node) []node {
	held := make([]node, len(u))
	for k, name := range controls {
		held[k] = u[k]
		rate, limited := p.Rates[name]
		if !limited {
			continue
		}
		last := g.Carry(resumedOr0(g, resumed, name))
		lo, hi := g.Add(last, g.Const(withinRounding*rate[0])), g.Add(last, g.Const(withinRounding*rate[1]))
		held[k] = g.Select(g.Step(), g.Clip(u[k], lo, hi), u[k])
		g.Next(last, held[k])
	}
	return held
}

func resumedOr0(g *vexpr.Graph, resumed map[string]node, name string) node {
	if value, known := resumed[name]; known {
		return value
	}
	return g.Const(0)
}
