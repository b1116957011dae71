package planner_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/planner"
	"example.com/planner/policy"
	"example.com/planner/trajectory"
)

// regulators returns a mixture of the laws u = −gain·x − (the next step's load), of 4 steps, which must keep |x| < 2.
func regulators(gains ...float64) *policy.Mixed {
	m := &policy.Mixed{
		States: []string{"x"}, Controls: []string{"u"}, Exogenous: []string{"load"}, Preview: 2, Steps: 4,
		Problem: "{states: [x], controls: [u], exogenous: [load], " +
			"constraints: [{delta: 0.05, stay: [expr: abs(x) < 2]}]}",
	}
	for _, gain := range gains {
		l := &policy.Law{States: 1, Exogenous: 1, Preview: 2}
		at := l.Layout()
		u := l.Emit(policy.OpDot, l.Constant(-gain), at.States, l.Constant(-1), at.Exogenous+1)
		l.Controls = []policy.Register{u}
		m.Mixture = append(m.Mixture, policy.Entry{Weight: 1 / float64(len(gains)), Law: l})
	}
	return m
}

// regulated records runs of x' = x + u + load' + noise from random starts. Run i follows entry i, in turns.
// A kick of 3 at (run, step) makes it fail there.
func regulated(m *policy.Mixed, count, steps int, kicks ...[2]int) *trajectory.Set {
	random, runs := rand.New(rand.NewPCG(1, 2)), trajectory.NewSet(m.States, m.Controls, count, steps)
	runs.AddExogenous(m.Exogenous)
	for i := range runs.W {
		runs.W[i] = random.NormFloat64()
	}
	for _, kick := range kicks {
		runs.State(kick[1], 0)[kick[0]] = 3
	}
	for i := range count {
		gain := -m.Mixture[i%len(m.Mixture)].Law.Constants[0]
		runs.State(0, 0)[i] = random.Float64()
		for t := range steps {
			x := runs.State(t, 0)[i]
			runs.Control(t, 0)[i] = -gain*x - runs.Exogenous(t+1, 0)[i]
			runs.State(t+1, 0)[i] += (1-gain)*x + 0.1*random.NormFloat64()
		}
	}
	return runs
}

func certifyLaws(t *testing.T, m *policy.Mixed, runs *trajectory.Set) *planner.Certificate {
	c, err := planner.Certify(t.Context(), m, runs, planner.CertifyOptions{})
	require.NoError(t, err)
	return c
}

func TestCertifyReplaysEachLawOnTheRecordedStates(t *testing.T) {
	m := regulators(0.6, 1)
	runs := regulated(m, 400, 4, [2]int{5, 2})
	c := certifyLaws(t, m, runs)
	assert.True(t, c.Certified)
	assert.Equal(t, []int{200, 200}, c.EntryRuns)
	assert.Equal(t, []int{1, 400}, []int{c.Constraints[0].Failures, c.UncheckedSteps})

	for run := range 100 { // an operator steps in, and may have saved them
		runs.Control(1, 0)[run] += 0.5
	}
	c = certifyLaws(t, m, runs)
	assert.Equal(t, []int{100, 100}, []int{c.Strayed, c.Constraints[0].Failures})
	assert.False(t, c.Certified || c.Broken)

	_, err := planner.Certify(t.Context(), regulators(0.2), runs, planner.CertifyOptions{})
	assert.ErrorContains(t, err, "is not a run of this policy")
}

func TestLawsThatActAlikeShareTheirRuns(t *testing.T) {
	m := regulators(1, 1)
	c := certifyLaws(t, m, regulated(m, 400, 4))
	assert.True(t, c.Certified && !c.ByEntry, c.EntryRuns)
}

func TestOnlyRunsThatWereSeenToFailBreakDelta(t *testing.T) {
	m := regulators(1)
	runs := regulated(m, 100, 4)
	for run := range 30 {
		runs.End(run, 2)
	}
	assert.True(t, certifyLaws(t, m, runs).Broken)

	runs.Cut = make([]bool, 100)
	for run := range 30 {
		runs.Cut[run] = true
	}
	c := certifyLaws(t, m, runs)
	assert.False(t, c.Broken)
	assert.Equal(t, 30, c.Constraints[0].Failures)
}

func TestAGroupCountsAsOneRun(t *testing.T) {
	m := regulators(1)
	runs := regulated(m, 400, 4)
	for run := range 400 {
		runs.Groups = append(runs.Groups, trajectory.IntID(int64(run/20)))
	}
	c := certifyLaws(t, m, runs)
	assert.Equal(t, []int{20, 380}, []int{c.Runs, c.Grouped})
	assert.False(t, c.Certified)
}

func TestEachHorizonOfAnOngoingRunCounts(t *testing.T) {
	m := regulators(1)
	// Both runs have 150 full stretches. The first fails in one of those, and in the part that is left over.
	runs := regulated(m, 2, 602, [2]int{0, 77}, [2]int{0, 601})
	assert.Equal(t, 2, certifyLaws(t, m, runs).Runs)

	m.Ongoing = true
	c := certifyLaws(t, m, runs)
	assert.Equal(t, []int{301, 2}, []int{c.Runs, c.Constraints[0].Failures})
	assert.True(t, c.Certified)

	fixed, err := planner.Certify(t.Context(), m, runs, planner.CertifyOptions{FixedSize: true})
	require.NoError(t, err)
	assert.Equal(t, 2, fixed.Runs)
}
