package command

import (
	"fmt"
	"strings"

	"example.com/planner/problem"
)

// asSimulated says where the states come from that a problem leaves free on a simulator.
const asSimulated = "drawn as in the simulator's logs"

// startWords says where runs start: at the values that the problem fixes, and otherwise as free says.
func startWords(p *problem.Problem, free string) string {
	var fixed []string
	for _, name := range p.States {
		if value, ok := p.Start[name]; ok {
			fixed = append(fixed, fmt.Sprintf("%s = %.6g", name, value))
		}
	}
	switch len(fixed) {
	case 0:
		return free
	case len(p.States):
		return strings.Join(fixed, ", ")
	}
	return strings.Join(fixed, ", ") + "; the other states " + free
}
