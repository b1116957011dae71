package search

import (
	"math"
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/law"
	"example.com/planner/internal/score"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/support"
)

// Observer turns what a law sees into the features that it acts on, each of about unit size.
type Observer struct {
	*Setup
	// Filters are the time constants, in steps, with which it averages past readings and controls.
	Filters []float64
	// Increments says that it remembers the last change in each reading, and Delay how many controls it remembers.
	Increments bool
	Delay      int
	// Preview says that it looks at the exogenous signals ahead.
	Preview bool
	// Circles says that it sees an angle as its sine and cosine, and not as a value within half a turn.
	Circles bool
}

// NewObserver returns one that remembers what the model and the problem give it reason to.
func (s *Setup) NewObserver() Observer {
	traits, p := s.Task.Model.Traits(), s.Task.Problem
	o := Observer{Setup: s, Increments: !traits.Markov, Delay: traits.Delay, Preview: true, Circles: true}
	if !traits.Markov || traits.Persistent {
		o.Filters = []float64{3, 12}
	}
	if len(p.Rates) > 0 || o.Filters != nil || score.ReadsPrevious(p) {
		o.Delay = max(o.Delay, 1)
	}
	return o
}

// Seen is an observer's features at one step.
type Seen struct {
	// Present are those of the present states and of the logged exogenous signals. All begins with them.
	Present, All []node
	// Step has the states and those signals as they are.
	Step support.Step
}

// Emit adds the features to a graph.
func (o Observer) Emit(g *vexpr.Graph, in law.Inputs, past replay.Past) Seen {
	region := o.Task.Region
	seen := Seen{Step: support.Step{States: in.States, Exogenous: o.Task.LoggedOf(in.Exogenous[0])}}
	var remembered []node
	for k, v := range slices.Concat(seen.Step.States, seen.Step.Exogenous) {
		axis := &region.Axes[k]
		if axis.Deviation == 0 {
			continue
		}
		z := held(g, axis, axis.Standard(g, v))
		if axis.Period > 0 && o.Circles && axis.Hi-axis.Lo > axis.Period/2 {
			angle := g.Scale(2*math.Pi/axis.Period, v)
			seen.Present = append(seen.Present, g.Scale(math.Sqrt2, g.Sin(angle)), g.Scale(math.Sqrt2, g.Cos(angle)))
			continue
		}
		seen.Present = append(seen.Present, z)
		if k < region.States {
			remembered = append(remembered, o.pastReadings(g, z)...)
		}
	}
	for k, last := range past.Last {
		if axis := region.Control(k); axis.Deviation > 0 {
			remembered = append(remembered, o.pastControls(g, g.Select(past.Known, axis.Standard(g, last), g.Const(0)))...)
		}
	}
	seen.All = slices.Concat(seen.Present, remembered, o.ahead(g, in), o.visits(g, in))
	return seen
}

// held keeps a reading within one logged range of that range, so that a wild one cannot drive a law's memory wild.
func held(g *vexpr.Graph, axis *support.Axis, z node) node {
	span := axis.Hi - axis.Lo
	return g.Clip(z, g.Const((axis.Lo-span-axis.Mean)/axis.Unit), g.Const((axis.Hi+span-axis.Mean)/axis.Unit))
}

// gapTo returns how far v is from its own average over about so many steps before. It is 0 at first.
func gapTo(g *vexpr.Graph, v node, steps float64) node {
	average := g.Carry(g.Const(0))
	gap := g.Select(g.Step(), g.Sub(v, average), g.Const(0))
	g.Next(average, g.FMA(g.Const(1/steps-1), gap, v))
	return gap
}

func (o Observer) pastReadings(g *vexpr.Graph, z node) (features []node) {
	if o.Increments {
		features = append(features, gapTo(g, z, 1))
	}
	for _, steps := range o.Filters {
		features = append(features, gapTo(g, z, steps))
	}
	return features
}

// pastControls returns the last controls, the earlier ones summed in ever longer blocks, and their averages.
func (o Observer) pastControls(g *vexpr.Graph, last node) (features []node) {
	line := []node{last}
	for len(line) < o.Delay {
		earlier := g.Carry(g.Const(0))
		g.Next(earlier, line[len(line)-1])
		line = append(line, earlier)
	}
	features = blockMeans(g, line[:o.Delay])
	for _, steps := range o.Filters {
		average := g.Carry(g.Const(0))
		updated := g.FMA(g.Const(1/steps), g.Sub(last, average), average)
		g.Next(average, updated)
		features = append(features, updated)
	}
	return features
}

// blockMeans averages a series in blocks that are a third as long as they are far from its start, or one.
func blockMeans(g *vexpr.Graph, series []node) (means []node) {
	for from := 0; from < len(series); {
		block := series[from:min(from+1+from/3, len(series))]
		means = append(means, g.Scale(1/float64(len(block)), g.Sum(block...)))
		from += len(block)
	}
	return means
}

// ahead returns how the exogenous signals will change, and those that the log lacks. Nothing
// past the horizon matters to a law that ends there, and no logged run shows it, so that is hidden.
func (o Observer) ahead(g *vexpr.Graph, in law.Inputs) (features []node) {
	p := o.Task.Problem
	for k, name := range p.Exogenous {
		var values []float64
		for step := range p.Horizon + 1 {
			values = append(values, o.Pool.Exogenous[(step*len(p.Exogenous)+k)*o.Pool.Count:][:min(o.Pool.Count, 64)]...)
		}
		summary := support.Describe(1, func(int) []float64 { return values }, 0)
		if summary.Deviation == 0 {
			continue
		}
		axis, now := support.Axis{Summary: summary, Unit: summary.Deviation}, in.Exogenous[0][k]
		if !slices.Contains(o.Task.Logged, name) {
			features = append(features, held(g, &axis, axis.Standard(g, now)))
		}
		var changes []node
		change := g.Const(0)
		for steps := 1; steps < len(in.Exogenous) && o.Preview; steps++ {
			visible := g.LessEq(g.Step(), g.Const(float64(p.Horizon-steps)))
			if o.Ongoing {
				visible = g.Const(1)
			}
			change = g.Select(visible, g.Sub(in.Exogenous[steps][k], now), change)
			changes = append(changes, change)
		}
		for _, mean := range blockMeans(g, changes) {
			features = append(features, g.Scale(1/axis.Unit, mean))
		}
	}
	return features
}

// visits returns a flag for each region that a run must pass through, set once it has.
func (o Observer) visits(g *vexpr.Graph, in law.Inputs) (flags []node) {
	if o.Task.StopAtGoal || o.Ongoing {
		return nil
	}
	scorer := score.New(g, o.Task.Problem)
	scorer.Exogenous, scorer.NextExogenous = in.Exogenous[0], in.Exogenous[0]
	for _, c := range o.Task.Problem.Constraints {
		for _, r := range c.Reach {
			if r.Steps == nil || r.Func != nil {
				continue
			}
			first, last := g.Const(float64(max(r.Steps[0], 1))), g.Const(float64(r.Steps[1]))
			open := g.And(g.GreaterEq(g.Step(), first), g.LessEq(g.Step(), last))
			before := g.Carry(g.Const(0))
			flag := g.Or(before, g.And(open, scorer.Inside(r, in.States, g.Step())))
			g.Next(before, flag)
			flags = append(flags, flag)
		}
	}
	return flags
}

// Count returns the number of present features, and of all.
func (o Observer) Count() (present, all int) {
	g, p := vexpr.NewGraph(), o.Task.Problem
	in := law.Inputs{States: g.Inputs(len(p.States), vexpr.PerLane)}
	for range p.Preview + 1 {
		in.Exogenous = append(in.Exogenous, g.Inputs(len(p.Exogenous), vexpr.PerLane))
	}
	seen := o.Emit(g, in, o.Task.NewPast(g))
	return len(seen.Present), len(seen.All)
}

// Within returns the observer with as much left out as it takes to have at most so many features, or the present ones.
func (o Observer) Within(most int) Observer {
	for _, trim := range []func(){
		func() { o.Filters = o.Filters[max(len(o.Filters)-1, 0):] },
		func() { o.Filters = nil },
		func() { o.Preview = false },
		func() { o.Delay = min(o.Delay, 1) },
		func() { o.Increments = false },
		func() { o.Delay = 0 },
	} {
		if _, count := o.Count(); count > most {
			trim()
		}
	}
	return o
}
