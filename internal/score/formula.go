package score

import (
	"fmt"
	"slices"
	"sync"

	"example.com/planner/internal/engine/vexpr"
)

// parse emits an expression; an empty one is 0. A column named t hides the step.
func (s *Scorer) parse(src string, x, u []node, t node) node {
	if src == "" {
		return s.g.Const(0)
	}
	scope := map[string]node{"t": t}
	for k := range x {
		scope[s.p.States[k]] = x[k]
	}
	for k := range u {
		scope[s.p.Controls[k]] = u[k]
	}
	n, err := s.g.Parse(src, scope)
	if err != nil {
		panic(fmt.Sprintf("score: the problem was not validated: %v", err))
	}
	return n
}

// call emits a Go function of one lane's values and the step.
func (s *Scorer) call(values []node, t node, f func(values []float64, t int) float64) node {
	n := len(values)
	scratch := sync.Pool{New: func() any { return new(make([]float64, n)) }}
	return s.g.Call(func(b *vexpr.Block) error {
		row := scratch.Get().(*[]float64)
		defer scratch.Put(row)
		for lane := range b.Out[0] {
			for k := range n {
				(*row)[k] = b.In[k][lane]
			}
			b.Out[0][lane] = f(*row, int(b.In[n][lane]))
		}
		return nil
	}, 1, append(slices.Clone(values), t)...)[0]
}

func (s *Scorer) origin(state int) float64 {
	if s.Origin == nil {
		return 0
	}
	return s.Origin[state]
}

// absolute returns states as expressions and functions see them: with the origin added back, and angles within half a turn of 0.
func (s *Scorer) absolute(x []node) []node {
	out := make([]node, len(x))
	for k := range x {
		out[k] = s.g.Add(x[k], s.g.Const(s.origin(k)))
		if period := s.p.Period(s.p.States[k]); period > 0 {
			out[k] = s.wrap(out[k], period)
		}
	}
	return out
}
