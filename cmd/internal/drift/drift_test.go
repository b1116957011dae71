package drift

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
