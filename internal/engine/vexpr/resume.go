package vexpr

// Carries returns the variables of the loop, in the order in which they were made.
func (g *Graph) Carries() []Node {
	nodes := make([]Node, len(g.carries))
	for i, c := range g.carries {
		nodes[i] = c.node
	}
	return nodes
}

// Resume starts each of the carries at a new input, and returns those inputs.
// A job can then go on from where another one stopped.
func (g *Graph) Resume(carries []Node, axes Axes) []Node {
	inputs := g.Inputs(len(carries), axes)
	for i, c := range carries {
		g.carries[g.at(c).data].init = inputs[i]
	}
	return inputs
}
