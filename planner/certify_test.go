package planner_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/planner"
	"example.com/planner/policy"
	"example.com/planner/trajectory"
)

var certified = &policy.Mixed{
	Format: policy.Format, Controls: []string{"u"}, Confidence: 0.99,
	Mixture: []policy.Entry{
		{Weight: 0.8, U: policy.Sequence{{1}, {1}}}, {Weight: 0.2, U: policy.Sequence{{2}, {0}}},
	},
	Constraints: []policy.Constraint{{Name: "goal", Risk: 0.02}},
	Problem: "{states: [x], controls: [u], start: {x: 0}, " +
		"constraints: [{name: goal, delta: 0.05, reach: [expr: x > 1]}]}",
}

// freshRuns returns runs of the first entry and then of the second, of which the first few fail.
func freshRuns(first, second, failures int) *trajectory.Set {
	runs := trajectory.NewSet([]string{"x"}, []string{"u"}, first+second, 2)
	for i := range runs.Len() {
		u := certified.Mixture[min(i/first, 1)].U
		runs.Control(0, 0)[i], runs.Control(1, 0)[i] = u[0][0]+1e-4, u[1][0]
		runs.State(1, 0)[i] = 1 + float64(i)/1e4
		if i >= failures {
			runs.State(2, 0)[i] = 2
		}
	}
	return runs
}

func certify(t *testing.T, runs trajectory.Source) *planner.Certificate {
	c, err := planner.Certify(t.Context(), certified, runs, planner.CertifyOptions{FixedSize: true})
	require.NoError(t, err)
	return c
}

func TestCertifyGivesTheExactBound(t *testing.T) {
	c := certify(t, freshRuns(400, 100, 7))
	assert.True(t, c.Certified)
	assert.Equal(t, []int{400, 100}, c.EntryRuns)
	assert.InDelta(t, 0.01, distuv.Binomial{N: 500, P: c.Constraints[0].RiskBound}.CDF(7), 1e-9)

	assert.True(t, certify(t, freshRuns(72, 18, 0)).Certified)
	assert.False(t, certify(t, freshRuns(71, 18, 0)).Certified)
	assert.Equal(t, 90, *certify(t, nil).Constraints[0].RunsNeeded)
	planned := *certify(t, nil).Constraints[0].RunsAtEstimate
	assert.True(t, certify(t, freshRuns(planned-planned/5, planned/5, planned/50)).Certified)
	assert.False(t, certify(t, freshRuns(planned*3/5, planned/7, planned/50)).Certified)
	assert.Nil(t, certify(t, freshRuns(80, 20, 6)).Constraints[0].RunsNeeded)
}

func TestCertifyIsNotFooled(t *testing.T) {
	few := freshRuns(16, 4, 0)
	copied := certify(t, trajectory.Concat(few, few, few, few, few))
	assert.Equal(t, []int{20, 80}, []int{copied.Runs, copied.Copies})
	assert.InDelta(t, 1-math.Pow(0.01, 1.0/20), copied.Constraints[0].RiskBound, 1e-12)

	onlyLikeliest := certify(t, freshRuns(1000, 0, 0))
	assert.True(t, onlyLikeliest.ByEntry)
	assert.InDelta(t, 0.2+0.8*(1-math.Pow(0.005, 1.0/1000)), onlyLikeliest.Constraints[0].RiskBound, 1e-12)

	aborted := freshRuns(80, 20, 0)
	aborted.End(3, 1)
	assert.Equal(t, 1, certify(t, aborted).Constraints[0].Failures)

	for _, c := range []struct{ from, to string }{
		{"[expr: x > 1]", "[{expr: x > 1, steps: [1, 2]}]"}, // a visit is all that it takes
		{"start:", "columns: {done: [terminated]}, start:"}, // the plant ends a run at its goal
	} {
		finished := *certified
		finished.Problem = strings.Replace(finished.Problem, c.from, c.to, 1)
		certificate, err := planner.Certify(t.Context(), &finished, aborted, planner.CertifyOptions{})
		require.NoError(t, err)
		assert.Zero(t, certificate.Constraints[0].Failures, c.to)
	}

	other := freshRuns(80, 20, 0)
	other.Control(1, 0)[5] = 1.5
	_, err := planner.Certify(t.Context(), certified, other, planner.CertifyOptions{})
	assert.ErrorContains(t, err, "run 5 is not a run of this policy: at step 1 its u is 1.5")

	headStart := freshRuns(80, 20, 0)
	headStart.State(0, 0)[6] = 0.5
	_, err = planner.Certify(t.Context(), certified, headStart, planner.CertifyOptions{})
	assert.ErrorContains(t, err, "run 6 starts at x = 0.5")
}
