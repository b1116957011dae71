package dp

import (
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/score"
	"example.com/planner/planner/internal/replay"
)

// stage is what one step brings, the end of the run included if it is the last.
type stage struct {
	// next is the next state, followed by the memory.
	next []node
	cost node
	// fails is for each constraint. done is true where the run has succeeded early.
	fails []node
	done  node
}

// emitStage scores a step of the embedding from a state, followed by the memory, under the controls u.
func (w *world) emitStage(g *vexpr.Graph, state, u []node, step *replay.Step) stage {
	p, scorer, t := w.problem, score.New(g, w.problem), g.Step()
	x, arrival := state[:len(p.States)], g.Add(t, g.Const(1))
	last := g.Eq(arrival, g.Const(float64(p.Horizon)))
	held := w.after(g, state[len(x):], x, u, step.Next, t)
	s := stage{next: slices.Concat(step.Next, held), done: g.Const(0)}
	s.cost = g.Add(scorer.Running(x, u, t), g.When(last, func() node { return scorer.Terminal(step.Next, arrival) }))
	for c := range p.Constraints {
		short := scorer.FinalFails(c, step.Next, arrival)
		for i, v := range w.visits {
			if v.constraint == c {
				short = g.Or(short, g.Not(held[i]))
			}
		}
		s.fails = append(s.fails, g.Any(scorer.StepFails(c, x, step.Next, t), step.Strayed, g.And(last, short)))
		if w.firstHit {
			s.done = g.Not(short)
		}
	}
	return s
}

// bindLuck gives a job the fitted model, and its lanes the records from first on.
func (w *world) bindLuck(job *vexpr.Job[float64], step *replay.Step, records *replay.Records, first int) {
	job.BindAll(step.Parameters, vexpr.View[float64]{Data: w.parameters}, 1)
	step.Bind(job, records, first)
}
