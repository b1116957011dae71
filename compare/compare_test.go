package compare_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/compare"
	"example.com/planner/lp"
	"example.com/planner/policy"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// jump lands at u plus a standard normal, and must land above 0.
const jump = `
states: [x]
controls: [u]
next: {x: "x + u + normal(0, 1)"}
task:
  horizon: 1
  cost: {running: u}
  constraints: [{name: clear, delta: 0.05, reach: [{expr: x > 0}]}]
`

func constant(u float64) compare.Method {
	plan := &policy.Mixed{
		Format: policy.Format, Controls: []string{"u"}, Mixture: []policy.Entry{{Weight: 1, U: policy.Sequence{{u}}}},
	}
	prepare := func(context.Context, compare.Task) (compare.Entry, error) { return compare.Entry{Policy: plan}, nil }
	return compare.Method{Name: fmt.Sprint("u=", u), Loop: compare.Open, Prepare: prepare}
}

func ExampleRun() {
	s, err := system.Parse([]byte(jump))
	if err != nil {
		log.Fatal(err)
	}
	r, err := compare.Run(context.Background(), s, []compare.Method{constant(1), constant(2)}, compare.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range r.Methods {
		fmt.Printf("%s: cost %.1f, risk %.2f, delta %s\n", row.Name, row.Cost, row.Risk, row.Verdict)
	}
	// Output:
	// u=1: cost 1.0, risk 0.16, delta broken
	// u=2: cost 2.0, risk 0.02, delta held
}

func run(t *testing.T, methods ...compare.Method) *compare.Result {
	s, err := system.Parse([]byte(jump))
	require.NoError(t, err)
	r, err := compare.Run(t.Context(), s, methods, compare.Options{Runs: 10, Trials: 5000, Paths: 20})
	require.NoError(t, err)
	return r
}

func TestMethodsMeetTheSameRunsWhichAreNotTheTrainingRuns(t *testing.T) {
	var training *trajectory.Set
	closed := compare.Method{Prepare: func(ctx context.Context, task compare.Task) (entry compare.Entry, err error) {
		entry.Controller = func(system.Runs) system.Actor {
			return func(context.Context, trajectory.Batch, trajectory.Batch, int) error { return nil }
		}
		training, err = task.System.Paths(ctx, entry.Controller, system.EvaluateOptions{Trials: 20, Seed: task.Seed})
		return entry, err
	}}
	rows := run(t, constant(0), closed).Methods
	assert.Equal(t, rows[0].Failures, rows[1].Failures)
	assert.Equal(t, rows[0].Paths.X, rows[1].Paths.X)
	assert.NotEqual(t, rows[1].Paths.X, training.X)
}

func TestAMethodWithoutAResultGetsARow(t *testing.T) {
	failing := func(err func() error) compare.Method {
		prepare := func(context.Context, compare.Task) (compare.Entry, error) { return compare.Entry{}, err() }
		return compare.Method{Prepare: prepare}
	}
	r := run(t,
		failing(func() error { panic("boom") }),
		failing(func() error { return errors.New("broken") }),
		failing(func() error { return nil }),
		failing(func() error {
			return &lp.InfeasibleError{Limits: []float64{0}, Alone: []float64{1}, Best: []float64{1}}
		}),
		failing(func() error { return compare.ErrSkipped }), constant(2))

	text, err := json.Marshal(r)
	require.NoError(t, err)
	var document struct{ Methods []map[string]any }
	require.NoError(t, json.Unmarshal(text, &document))
	var file bytes.Buffer
	require.NoError(t, r.WriteCSV(&file))
	lines, err := csv.NewReader(&file).ReadAll()
	require.NoError(t, err)
	for i, status := range []string{"failed", "failed", "failed", "declined", "skipped"} {
		assert.Subset(t, document.Methods[i], map[string]any{"status": status, "cost": nil, "risk": nil, "held": false})
		assert.Equal(t, []string{status, ""}, lines[1+i][3:5])
	}
	assert.Contains(t, r.Methods[0].Note, "boom")
	assert.Subset(t, document.Methods[5], map[string]any{"status": "measured", "cost": 2.0, "held": true})
	assert.Equal(t, []string{"measured", "2"}, lines[6][3:5])
}
