package dynamics

import (
	"slices"

	"example.com/planner/internal/vexpr"
)

// Loop makes states the variables of a scan. It returns them before and after a step.
func Loop(g *vexpr.Graph, start []node, advance func(x []node) []node) (x, next []node) {
	for _, first := range start {
		x = append(x, g.Carry(first))
	}
	next = advance(x)
	for k := range x {
		g.Next(x[k], next[k])
	}
	return x, next
}

// Pick returns the values of some names, all of which are among those that name the values.
func Pick[T any](values []T, all, names []string) []T {
	picked := make([]T, len(names))
	for i, name := range names {
		picked[i] = values[slices.Index(all, name)]
	}
	return picked
}
