// Package law turns a feedback law from a graph of the vector engine, on which it is searched for and rated,
// into the plain data that package policy stores and runs, and back.
package law

import (
	"slices"

	"example.com/planner/internal/engine/vexpr"
)

// Inputs is what a law sees at one step, besides g.Step().
type Inputs struct {
	States []vexpr.Node
	// Exogenous is indexed [steps ahead][signal].
	Exogenous [][]vexpr.Node
	// Row is the step's row of the law's table.
	Row []vexpr.Node
}

// Body emits one step of a law. It may use any operation, g.When, g.Step, and g.Carry for its memory;
// it may not use g.Call or noise. The zero Node for outside means never.
type Body func(g *vexpr.Graph, in Inputs) (controls []vexpr.Node, outside vexpr.Node)

// Shape gives the sizes of Inputs. Exogenous has Preview+1 rows.
type Shape struct{ States, Exogenous, Preview, Row int }

// registers lists the inputs in the order of a policy.Law's registers.
func (in Inputs) registers(g *vexpr.Graph) []vexpr.Node {
	return slices.Concat([]vexpr.Node{g.Step()}, in.States, slices.Concat(in.Exogenous...), in.Row)
}
