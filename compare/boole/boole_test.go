package boole_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/compare"
	"example.com/planner/compare/boole"
	"example.com/planner/system"
)

// measure runs the baseline where x is the control plus noise and a hidden bias,
// and must be positive at each of two steps.
func measure(bounds, bias string, delta float64) compare.Row {
	s, err := system.Parse(fmt.Appendf(nil, `
states: [x]
controls: [u]
bounds: {u: %s}
parameters: {bias: "%s"}
next: {x: "u + bias + normal(0, 1)"}
task: {horizon: 2, cost: {running: u^2}, constraints: [{delta: %g, stay: [{expr: x > 0}]}]}`, bounds, bias, delta))
	if err != nil {
		log.Fatal(err)
	}
	o := compare.Options{Runs: 300, Confidence: 0.5}
	r, err := compare.Run(context.Background(), s, []compare.Method{{Prepare: boole.Prepare}}, o)
	if err != nil {
		log.Fatal(err)
	}
	return r.Methods[0]
}

// The baseline keeps delta if its model is right, and not if a hidden parameter varies.
func ExamplePrepare() {
	fmt.Println(measure("[0, 4]", "0", 0.2).Verdict, measure("[0, 4]", "normal(0, 1)", 0.2).Verdict)
	// Output: held broken
}

func TestItFindsTheOptimumOfTheRelaxedProblem(t *testing.T) {
	// By symmetry each step takes half of delta, and two independent steps then fail less often than their sum.
	row, u := measure("[0, 4]", "0", 0.2), distuv.UnitNormal.Quantile(0.9)
	require.Equal(t, compare.Measured, row.Status, row.Note)
	assert.InEpsilon(t, 2*u*u, row.Cost, 0.04)
	assert.InDelta(t, 1-0.9*0.9, row.Risk, 0.008)
}

func TestItDeclinesWhatItsBoundCannotMeet(t *testing.T) {
	// At u = 0.5 a run fails 0.52 of the time, but the two steps' risks sum to 0.62.
	row := measure("[0, 0.5]", "0", 0.55)
	assert.Equal(t, compare.Declined, row.Status)
	assert.Positive(t, row.SimulatorRuns)
}
