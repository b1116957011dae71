package dp

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/par"
	"example.com/planner/internal/rng"
	"example.com/planner/internal/score"
	"example.com/planner/planner/internal/replay"
)

// law is a feedback policy without chance in it: a rule for each step.
type law []*rule

// cloud is a sample of the states, followed by the memory, that may occur at one step, and the controls applied there.
type cloud struct{ states, controls *mat.Dense }

// effort sizes one recursion.
type effort struct{ states, draws, centres, actions int }

// recursion is the backward pass. At each step it tries every action from every state of
// a cloud, a few times over, and regresses Q = cost + Σ price·risk on the states. The cost
// and the risks of the action with the least fitted Q are regressed in turn, for the step before.
type recursion struct {
	*world
	space *actionSpace
	// greedy looks one step ahead only.
	greedy bool
	// pull is the weight of the goal's bowl in the terminal cost, and pullInput its place in the program.
	pull      []float64
	pullInput node

	program  *vexpr.Program[float64]
	step     *replay.Step
	state, u []node
	outputs  []vexpr.Output // the next state, the cost, whether strayed, whether done, and the failures
	workers  []*worker
}

type worker struct {
	runner       *vexpr.Runner[float64]
	tile, values workspace
}

func newRecursion(ctx context.Context, w *world, actions [][]float64, greedy bool) (*recursion, error) {
	space, err := newActionSpace(w, actions)
	if err != nil {
		return nil, err
	}
	bowl, err := w.newGoal(ctx)
	if err != nil {
		return nil, err
	}
	g, d := vexpr.NewGraph(), len(w.problem.States)
	r := &recursion{
		pull: []float64{0}, pullInput: g.Input(vexpr.Fixed),
		world: w, space: space, greedy: greedy,
		state: g.Inputs(w.size(), vexpr.PerLane), u: g.Inputs(len(w.problem.Controls), vexpr.PerGroup|vexpr.PerLane),
	}
	r.step = w.midway.Emit(g, r.state[:d], slices.Concat(r.u, r.state[d+len(w.visits):]), vexpr.PerLane)
	s := w.emitStage(g, r.state, r.u, r.step)
	if scorer, arrival := score.New(g, w.problem), g.Add(g.Step(), g.Const(1)); greedy {
		s.cost = g.Add(scorer.Running(r.step.Next, r.u, arrival), scorer.Terminal(r.step.Next, arrival))
	}
	last := g.Eq(g.Step(), g.Const(float64(w.problem.Horizon-1)))
	s.cost = g.Add(s.cost, g.When(last, func() node { return g.Mul(r.pullInput, bowl.emit(g, w, r.step.Next)) }))
	for _, n := range slices.Concat(s.next, []node{s.cost, r.step.Strayed, s.done}, s.fails) {
		r.outputs = append(r.outputs, g.Trace(n))
	}
	r.program = vexpr.Compile[float64](g)
	for range par.Workers() {
		r.workers = append(r.workers, &worker{runner: r.program.NewRunner()})
	}
	return r, nil
}

// run returns the law that is best under the prices of the risks. round keys its draws.
func (r *recursion) run(ctx context.Context, clouds []cloud, prices []float64, e effort, round int) (law, error) {
	const stepsAtOnce = 16 // drafts do not depend on each other, but are large
	rules := make(law, len(clouds))
	var later *value
	for end := len(clouds); end > 0; end -= stepsAtOnce {
		first := max(end-stepsAtOnce, 0)
		drafts, err := par.Map(ctx, end-first, func(i int) (draft, error) {
			return r.newDraft(ctx, clouds[first+i], e, rng.New(r.seed, "actions", round, first+i))
		})
		if err != nil {
			return nil, err
		}
		for i, d := range slices.Backward(drafts) {
			outcomes, err := r.tryAll(ctx, d, later, e.draws, round, first+i)
			if err != nil {
				return nil, err
			}
			if later, err = d.finish(ctx, outcomes, prices); err != nil {
				return nil, err
			}
			if rules[first+i] = d.rule; r.greedy {
				later = nil
			}
		}
	}
	return rules, nil
}
