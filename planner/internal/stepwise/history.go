package stepwise

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
)

// What a model may remember.
const (
	// longestDelay is for controls and exogenous signals, and longestEcho for a state's own increments.
	longestDelay, longestEcho = 40, 6
	// Filters have time constants from shortestFilter to longestFilter steps, each twice the last.
	shortestFilter, longestFilter = 2, 64
	// Play, sticking and slewing have widths from narrowestPlay to widestPlay deviations of the control, each
	// playRatio times the last.
	narrowestPlay, widestPlay, playRatio = 0.06, 1.6, 1.3
	// mostSlack is the most controls that are each tried for them.
	mostSlack = 4
)

// pastSteps returns how far back the runs can show an effect.
func (m *Model) pastSteps() int {
	if m.Recording {
		return math.MaxInt32
	}
	return m.Steps - 1
}

// addHistory adds every history that the search may choose from.
func (m *Model) addHistory() {
	controls := 0
	for _, in := range m.Inputs {
		controls += btoi(in.Kind == Control)
	}
	for j, in := range m.Inputs {
		switch {
		case m.pastSteps() == 0 || in.Period > 0:
		case in.Kind == Increment:
			m.addLags(j, longestEcho)
		case in.Kind == State:
			m.addFilters(j)
			if !m.Recording {
				m.derive(j, Filter, 0)
			}
		case in.Kind == Control || in.Kind == Exogenous:
			m.addLags(j, longestDelay)
			m.addFilters(j)
		}
		if in.Kind == Control && controls <= mostSlack && m.pastSteps() > 0 {
			m.addSlack(j)
		}
	}
}

// derive adds a history of an input, and returns its index.
func (m *Model) derive(of int, kind Kind, amount float64) int {
	in := m.Inputs[of]
	in.Kind, in.Of, in.Amount, in.Curve = kind, of, amount, nil
	in.Fall, in.First = 0, 0
	m.Inputs = append(m.Inputs, in)
	return len(m.Inputs) - 1
}

func (m *Model) addLags(j, longest int) {
	for lag := int(m.Inputs[j].Amount) + 1; lag <= min(longest, m.pastSteps()); lag++ {
		j = m.derive(j, Lag, float64(lag))
	}
}

func (m *Model) addFilters(j int) {
	for steps := shortestFilter; steps <= min(longestFilter, 2*m.pastSteps()); steps *= 2 {
		m.derive(j, Filter, 1/float64(steps))
	}
}

// addSlack adds what an actuator may make of a control. Each comes a step late too, as when it is a state of the plant.
func (m *Model) addSlack(j int) {
	first := len(m.Inputs)
	for _, kind := range []Kind{Play, Stick, Slew} {
		for width := narrowestPlay; width <= widestPlay; width *= playRatio {
			// A slew that cannot cross the control's range and come back within a run is only a ramp in time.
			const thereAndBack = 8 // deviations
			if kind != Slew || width*float64(m.pastSteps()) >= thereAndBack {
				m.derive(j, kind, width)
			}
		}
	}
	for actuator, end := first, len(m.Inputs); actuator < end; actuator++ {
		m.derive(actuator, Lag, 1)
	}
}

// undelayed returns the actuator that an input is a step behind, or else the input itself.
func (m *Model) undelayed(j int) *Input {
	if m.isLateActuator(j) {
		j = m.Inputs[j].Of
	}
	return &m.Inputs[j]
}

func (m *Model) isLateActuator(j int) bool {
	return m.Inputs[j].Kind == Lag && m.Inputs[m.Inputs[j].Of].Kind.isActuator()
}

// actsLate reports whether a mean reads the history of a control. Until it does, no actuator is tried a step late.
func (m *Model) actsLate(mean Expansion) bool {
	return slices.ContainsFunc(mean.inputs(), func(j int) bool {
		return m.Inputs[j].Kind > Time && m.source(j).Kind == Control
	})
}

// histories returns those that may act on a state. In a wide model, other states' histories do not.
func (m *Model) histories(state int) (inputs []int) {
	for j, in := range m.Inputs {
		source := m.source(j)
		foreign := (source.Kind == State || source.Kind == Increment) && source.Variable != state
		// Where the controls made up for a disturbance, their level would pass for knowledge of it.
		telling := m.Hints.Offset && in.Kind == Filter
		if in.Kind > Time && source.Kind != Kernel && !telling && (!foreign || !m.wide()) {
			inputs = append(inputs, j)
		}
	}
	return inputs
}

// probes returns a few histories that between them resemble any smooth memory of a state.
func (m *Model) probes(state int) []int {
	return slices.DeleteFunc(m.histories(state), func(j int) bool {
		in, source := m.undelayed(j), m.source(j)
		own := source.Variable == state && (source.Kind == State || source.Kind == Increment)
		switch {
		case in.Kind == Increment, m.isLopsided(j):
			return false
		case source.Kind == State && !own:
			return in.Amount != 0
		case m.wide() && !own:
			return in.Kind != Lag || in.Amount > 1
		}
		return in.Kind != Filter && (in.Kind != Lag || in.Amount > 2 || source.Kind == Increment && !own)
	})
}

// growHistory chooses which histories the mean reads, and reports by what share that lowered the sum of squares.
// Most plants need none, so all are offered only once a probe or a quick screen has found some.
func (s *search) growHistory(ctx context.Context) (share float64, err error) {
	const mostOffered, mostTried = 160, 8
	all := s.model.histories(s.state)
	if !s.model.actsLate(s.Mean) {
		all = slices.DeleteFunc(all, s.model.isLateActuator)
	}
	if len(all) == 0 || s.exact() {
		return 0, nil
	}
	// An episode's history must explain leastMemory of the variance, which the first runs are enough to show.
	if first := firstCount(s.runs.Runs); !s.model.Recording && !s.model.remembers(s.Mean) && s.n > first {
		trial := *s
		trial.n = first
		if _, err := trial.growHistory(ctx); err != nil || !s.model.remembers(trial.Mean) {
			return 0, err
		}
	}
	ranked, leads, err := s.screenHistory(ctx, all)
	if err != nil {
		return 0, err
	}
	probes := s.model.probes(s.state)
	if !s.model.remembers(s.Mean) {
		gain, err := s.fitMean(ctx, s.historyPool(slices.Concat(probes, ranked[:min(leads, mostTried)])))
		if err != nil || !s.model.remembers(s.Mean) {
			return gain.share, err
		}
		share = gain.share
	}
	p := s.historyPool(slices.Concat(probes, ranked[:min(len(ranked), mostOffered)]))
	p.add(s.model.transients(s.state, s.Mean)...)
	s.bundleSlowStates(p)
	gain, err := s.fitMean(ctx, p)
	return share + gain.share, err
}

// bundleSlowStates has each filter of the state tried together with its transients. A hidden state that follows it,
// as a wall follows a room, is all three at once, and any one of them alone fits worse than some stand-in does.
func (s *search) bundleSlowStates(p *pool) {
	for j, in := range s.model.Inputs {
		source := s.model.source(j)
		if in.Kind != Filter || in.Amount == 0 || source.Kind != State || source.Variable != s.state {
			continue
		}
		if transients := s.model.transientsOf(s.state, j); transients != nil {
			p.bundles = append(p.bundles, p.add(append(transients, product(linear(j)))...))
		}
	}
}

func (s *search) historyPool(inputs []int) *pool {
	p := s.withEffects(newPool(s.Mean.Terms))
	for _, j := range inputs {
		if !s.deaf || !s.model.isEcho(j) {
			p.add(product(linear(j)))
		}
	}
	return p
}

// screenHistory orders histories by how well their gap to what they follow predicts the innovations.
// It also counts those that do so beyond chance.
func (s *search) screenHistory(ctx context.Context, inputs []int) (ranked []int, leads int, err error) {
	l := s.pass()
	w := l.newWhitener(&s.Output)
	nodes := []vexpr.Node{l.Mul(w.whiten(l.residual(s.state, &s.Output)), w.weight)}
	for _, j := range inputs {
		gap := l.input(j)
		if in := s.model.Inputs[j]; in.Kind != Increment {
			gap = l.Sub(gap, l.input(in.Of))
		}
		nodes = append(nodes, l.Mul(gap, nodes[0]))
	}
	sums, err := l.sums(ctx, s.noiseRuns(), nodes[1:])
	if err != nil {
		return nil, 0, err
	}
	scores := map[int]float64{}
	for i, j := range inputs {
		scores[j] = sums.At(0, i) * sums.At(0, i) / (sums.At(1, i) + math.SmallestNonzeroFloat32)
		leads += btoi(scores[j] > significance)
	}
	ranked = slices.Clone(inputs)
	slices.SortStableFunc(ranked, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return ranked, leads, nil
}

// addSums adds each row's sum to the first half of dst, and its sum of squares to the second.
func addSums[T simd.Float](dst []float64, rows simd.Rows[T]) {
	for i := range rows.Count {
		dst[i] += float64(simd.Sum(rows.Row(i)))
		dst[rows.Count+i] += float64(simd.Dot(rows.Row(i), rows.Row(i)))
	}
}

// transients returns those of every filter, and of the delays in use.
func (m *Model) transients(state int, e Expansion) (terms []Term) {
	for _, j := range m.histories(state) {
		in := &m.Inputs[j]
		if in.forgets() || (in.Kind == Lag || in.Kind == Increment) && e.uses(j) {
			terms = append(terms, m.transientsOf(state, j)...)
		}
	}
	return terms
}

// transientsOf returns terms for what went on before a run's first step: an offset that lasts as
// long as a delay, or fades as a filter does, and may depend on the first reading.
func (m *Model) transientsOf(state, history int) []Term {
	clock := slices.IndexFunc(m.Inputs, func(in Input) bool { return in.Kind == Time })
	if clock < 0 || m.Hints.Offset {
		return nil
	}
	in := &m.Inputs[history]
	shape := m.Inputs[clock].before(clock, in.Amount)
	if in.forgets() {
		shape = m.Inputs[clock].decay(clock, 1/in.Amount)
	}
	first := slices.IndexFunc(m.Inputs, func(in Input) bool { return in.isFirstReading() && in.Variable == state })
	if first < 0 {
		return []Term{product(shape)}
	}
	return []Term{product(shape), product(shape, linear(first))}
}

func isTransient(t Term) bool { return slices.ContainsFunc(t.factors(), Factor.fades) }
