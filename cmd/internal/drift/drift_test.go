package drift

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/rng"
	"example.com/planner/trajectory"
)

// A pendulum has a bias of its own in each run, so a run's steps are not independent.
type pendulum struct{ gain, noise, feedback, start float64 }

func (p pendulum) log(runs int, seed uint64) *trajectory.Set {
	set, r := trajectory.NewSet([]string{"angle", "rate"}, []string{"torque"}, runs, 12), rng.New(seed, "pendulum")
	for i := range runs {
		angle, rate, bias := p.start+r.NormFloat64(), r.NormFloat64(), 0.02*r.NormFloat64()
		for t := range set.Steps + 1 {
			set.State(t, 0)[i], set.State(t, 1)[i] = angle, rate
			torque := r.NormFloat64() - p.feedback*(angle+rate)
			if t < set.Steps {
				set.Control(t, 0)[i] = torque
			}
			angle, rate = angle+0.2*rate, rate+0.2*(p.gain*torque-math.Sin(angle))+bias+p.noise*r.NormFloat64()
		}
	}
	return set
}

func TestVerdicts(t *testing.T) {
	usual := pendulum{gain: 1, noise: 0.03}
	for name, c := range map[string]struct {
		other       pendulum
		verdict     Verdict
		least, most int // of 20 trials
	}{
		"the same":           {usual, Different, 0, 1},
		"another controller": {pendulum{gain: 1, noise: 0.03, feedback: 1}, Different, 0, 1},
		"a weaker motor":     {pendulum{gain: 0.6, noise: 0.03}, Different, 17, 20},
		"more noise":         {pendulum{gain: 1, noise: 0.15}, Different, 17, 20},
		"far away":           {pendulum{gain: 1, noise: 0.03, start: 100}, Undecided, 20, 20},
	} {
		times := 0
		for trial := range uint64(20) {
			result, err := Compare(t.Context(), usual.log(90, 2*trial), c.other.log(90, 2*trial+1), trial)
			require.NoError(t, err)
			if result.Verdict == c.verdict {
				times++
			}
		}
		assert.True(t, c.least <= times && times <= c.most, "%s: %s %d times", name, c.verdict, times)
	}
}

func TestCopiesOfFewRunsDecideNothing(t *testing.T) {
	copies := func(p pendulum) *trajectory.Set { return p.log(1, 1).Select(make([]int, 100)) }
	result, err := Compare(t.Context(), copies(pendulum{gain: 1}), copies(pendulum{gain: 2}), 0)
	require.NoError(t, err)
	assert.Equal(t, Undecided, result.Verdict)
}

// A tank is held at a level by a controller with some dither. Its outflow has ripples, and each run its own leak.
type tank struct{ level, dither, ripple, leaks, pump float64 }

func (p tank) log(seed uint64) *trajectory.Set {
	const runs = 200
	set, r := trajectory.NewSet([]string{"level"}, []string{"feed"}, runs, 10), rng.New(seed, "tank")
	for i := range runs {
		level, leak := p.level+0.1*r.NormFloat64(), p.leaks*r.NormFloat64()
		for t := range set.Steps {
			feed := 0.5*(p.level-level) + p.dither*r.NormFloat64()
			set.State(t, 0)[i], set.Control(t, 0)[i] = level, feed
			level += feed + p.pump + p.ripple*math.Sin(6*level+3*feed) - leak + 0.03*r.NormFloat64()
		}
		set.State(set.Steps, 0)[i] = level
	}
	return set
}

func TestAnotherControllerIsNotAnotherSystem(t *testing.T) {
	for name, c := range map[string]struct {
		first, second tank
		verdict       Verdict
	}{
		"curves":        {tank{dither: 0.3, ripple: 0.2}, tank{level: 0.6, dither: 0.02, ripple: 0.2}, NoDifference},
		"a hidden leak": {tank{dither: 0.05, leaks: 0.05}, tank{level: 0.2, dither: 0.05, leaks: 0.05}, Undecided},
		"another pump": {
			tank{dither: 0.05, leaks: 0.01}, tank{level: 0.1, dither: 0.05, leaks: 0.01, pump: 0.08}, Different,
		},
	} {
		for trial := range uint64(3) {
			result, err := Compare(t.Context(), c.first.log(2*trial), c.second.log(2*trial+1), trial)
			require.NoError(t, err)
			assert.Equal(t, c.verdict, result.Verdict, "%s: %+v", name, result)
		}
	}
}

func TestAdjustingLeavesTheNoise(t *testing.T) {
	plant := tank{dither: 0.2, ripple: 0.2}
	logs := [2][]run{sample(plant.log(0), 0, 0), sample(plant.log(1), 0, 1)}
	var noise, adjusted []float64
	for _, s := range slices.Concat(logs[0]...) {
		level, feed := s.input[0], s.input[1]
		noise = append(noise, s.change[0]-feed-plant.ripple*math.Sin(6*level+3*feed))
	}
	standardise(logs)
	separation, err := adjust(t.Context(), logs, 0)
	require.NoError(t, err)
	for _, s := range slices.Concat(logs[0]...) {
		adjusted = append(adjusted, s.change[0])
	}
	assert.Greater(t, stat.Correlation(noise, adjusted, nil), 0.9)
	assert.InDelta(t, 0, separation, 0.02)
}

func TestTinyLogsWithoutNoiseOrMovementAreCompared(t *testing.T) {
	log := func() *trajectory.Set {
		set := trajectory.NewSet([]string{"x", "still"}, []string{"u"}, fewestRuns, 1)
		for i := range fewestRuns {
			set.Control(0, 0)[i], set.State(1, 0)[i] = float64(i), float64(i)
		}
		return set
	}
	result, err := Compare(t.Context(), log(), log(), 0)
	require.NoError(t, err)
	assert.NotEqual(t, Different, result.Verdict)
}
