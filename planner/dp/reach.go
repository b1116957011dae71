package dp

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/embed"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/progress"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/support"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// ReachOptions configures NewReach. At most one of Actions, Plans and Feedback is set.
type ReachOptions struct {
	// FirstHit lets a run succeed at the first step at which it is in the reach regions, if
	// it was safe until then. By default the constraint means what it does everywhere else.
	FirstHit bool
	// Actions is as in Options.
	Actions [][]float64
	// Plans or Feedback is the policy to follow. With neither, the best one is sought.
	Plans    *policy.Mixed
	Feedback *Policy
	Seed     uint64
}

// Reach gives the probability of meeting a problem's first constraint, from any start.
// These are estimates, without a bound. It is read-only and safe to share.
type Reach struct {
	world *world
	mix   []pilot
}

// pilot is one part of a mixture.
type pilot struct {
	weight float64
	drive  driver
}

// NewReach learns from the runs and, unless a policy is given, finds the safest law for
// the logged states and for the given starts, each in the order of the problem's states.
func NewReach(ctx context.Context, runs trajectory.Source, p *problem.Problem, starts [][]float64, o ReachOptions) (*Reach, error) {
	if len(p.Constraints) == 0 {
		return nil, errors.New("the problem has no constraint whose probability could be given; add one with avoid, stay or reach regions")
	}
	if o.FirstHit && len(p.Constraints[0].Reach) == 0 {
		return nil, errors.New("first hitting needs a target: give the first constraint a reach region")
	}
	if err := errors.Join(checkPoints(starts, p), checkActions(o.Actions, p)); err != nil {
		return nil, err
	}
	p = p.Clone()
	p.Cost, p.Constraints = problem.Cost{}, p.Constraints[:1]
	w, mix, err := learnUnder(ctx, runs, p, o)
	if err != nil {
		return nil, err
	}
	w.firstHit = o.FirstHit
	if mix == nil {
		safest, err := w.safest(ctx, starts, o.Actions)
		if err != nil {
			return nil, err
		}
		mix = []pilot{{1, safest.drive(nil)}}
	}
	return &Reach{w, mix}, nil
}

// Problem returns the problem, with its first constraint alone and its start and horizon filled in.
func (r *Reach) Problem() *problem.Problem { return r.world.problem.Clone() }

// Range returns the least and greatest logged value of each state.
func (r *Reach) Range() (ranges []problem.Interval) {
	for _, logged := range r.world.domain.States {
		ranges = append(ranges, problem.Interval{logged.Lo, logged.Hi})
	}
	return ranges
}

// Covers reports whether the log has been near a start. Where it has not, At cannot know, and errs toward 0.
func (r *Reach) Covers(start []float64) bool { return r.world.domain.Uncovered(start, false) < 0 }

// At returns the probability from each start: the share of replays of the logged runs that meet the
// constraint. The best law's value function is not used, so its errors only count through the law.
func (r *Reach) At(ctx context.Context, starts [][]float64) ([]float64, error) {
	const budget, fewestLanes, mostLanes = 1 << 23, 512, 8192
	w := r.world
	if err := checkPoints(starts, w.problem); err != nil {
		return nil, err
	}
	lanes := min(max(budget/(len(starts)*w.problem.Horizon*w.size())/128*128, fewestLanes), mostLanes)
	luck, probability := w.luck(lanes, "reach", 0), make([]float64, len(starts))
	for e, part := range r.mix {
		k := w.newWalk(part.drive, vexpr.PerGroup)
		const batch = 64
		for lo := 0; lo < len(starts); lo += batch {
			progress.Report(ctx, "replaying from the starts", e*len(starts)+lo, len(r.mix)*len(starts))
			risks, err := w.risks(ctx, k, starts[lo:min(lo+batch, len(starts))], luck)
			if err != nil {
				return nil, err
			}
			for i, risk := range risks {
				probability[lo+i] = min(probability[lo+i]+part.weight*(1-risk), 1)
			}
		}
	}
	return probability, nil
}

// risks returns the share of replays that fail from each start. A start gets a quarter of the luck
// at a time, until its standard error is no more than that of a risk of one half with all of it.
func (w *world) risks(ctx context.Context, k *walk, starts [][]float64, luck *replay.Records) ([]float64, error) {
	const parts = 4
	lanes, risks, failures := luck.Runs/parts, make([]float64, len(starts)), make([]float64, len(starts))
	for part := range parts {
		var open []int
		var values []float64
		for i, risk := range risks {
			if part == 0 || 4*risk*(1-risk) > float64(part)/parts {
				open, values = append(open, i), append(values, starts[i]...)
			}
		}
		job := k.program.NewJob(len(open), lanes, w.problem.Horizon)
		job.BindAll(k.start, vexpr.View[float64]{Data: values, GroupStride: len(k.start)}, 1)
		w.bindLuck(job, k.step, luck, part*lanes)
		job.Receive(k.failures, vexpr.View[float64]{Data: failures, GroupStride: 1})
		if err := k.program.Run(ctx, job); err != nil {
			return nil, err
		}
		for at, i := range open {
			risks[i] += (failures[at]/float64(lanes) - risks[i]) / float64(part+1)
		}
	}
	return risks, nil
}

// safest returns the law that is least likely to fail. The first recursion covers the logged
// states; each later one gives half its cloud to where the last law goes from the starts.
func (w *world) safest(ctx context.Context, points, actions [][]float64) (law, error) {
	const rounds = 3
	r, err := newRecursion(ctx, w, actions, false)
	if err != nil {
		return nil, err
	}
	starts := w.covered(points)
	e := w.effort(true)
	e.draws, e.centres = 2*e.draws, min(48*w.size(), 160)
	logged, err := r.survey(ctx, starts, e.states)
	if err != nil {
		return nil, err
	}
	clouds := logged
	for round := 0; ; round++ {
		progress.Report(ctx, "dynamic programming", round, rounds)
		l, err := r.run(ctx, clouds, []float64{1}, e, round)
		if err != nil || round == rounds-1 {
			return l, err
		}
		if clouds, err = r.explore(ctx, l, starts, firstDisturbance, e.states/2, round); err != nil {
			return nil, err
		}
		for t, c := range clouds {
			clouds[t] = cloud{stack(c.states, embed.Subsample(logged[t].states, e.states/2, 0)), stack(c.controls, embed.Subsample(logged[t].controls, e.states/2, 0))}
		}
	}
}

// covered returns the points that the log has been near, and the first states of some runs.
func (w *world) covered(points [][]float64) *mat.Dense {
	const logged = 256
	points = slices.DeleteFunc(slices.Clone(points), func(x []float64) bool { return w.domain.Uncovered(x, false) >= 0 })
	points = slices.Repeat(points, 1+logged/max(len(points), 1))
	for run := range min(logged, w.runs.Len()) {
		points = append(points, support.Row(w.runs.States(0), run))
	}
	return embed.Subsample(fromRows(points), 4*logged, 0)
}

func stack(a, b *mat.Dense) *mat.Dense {
	var both mat.Dense
	both.Stack(a, b)
	return &both
}

func checkPoints(points [][]float64, p *problem.Problem) error {
	if len(points) == 0 {
		return errors.New("there are no points")
	}
	for i, x := range points {
		if len(x) != len(p.States) || !finite(x) {
			return fmt.Errorf("point %d is %v: it must be a number for each of %v", i+1, x, p.States)
		}
	}
	return nil
}
