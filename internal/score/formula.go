package score

import (
	"fmt"
	"slices"
	"sync"

	"example.com/planner/internal/engine/vexpr"
)

// parse emits an expression; an empty one is 0. A column named t hides the step.
func (s *Scorer) parse(src string, row []node, t node) node {
	if src == "" {
		return s.g.Const(0)
	}
	scope := map[string]node{"t": t}
	for k, v := range row {
		scope[s.names[k]] = v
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
	if state >= len(s.Origin) {
		return 0
	}
	return s.Origin[state]
}

// states returns the states of a row, as a Go function sees them.
func (s *Scorer) states(row []node) []node { return s.absolute(row[:len(s.p.States)]) }

// absolute returns states as expressions and functions see them:
// with the origin added back, and angles within half a turn of 0.
func (s *Scorer) absolute(x []node) []node {
	out := make([]node, len(x))
	for k := range x {
		out[k] = s.g.Add(x[k], s.g.Const(s.origin(k)))
		if period := s.p.Period(s.names[k]); period > 0 {
			out[k] = s.wrap(out[k], period)
		}
	}
	return out
}
