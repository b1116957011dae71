package migrate_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/policy"
	"example.com/planner/policy/migrate"
)

// The first release wrote the policies in testdata, and the controls in the .runs.json files. "delay" has a region
// to visit and two past controls; "turn" has the last increment of an angle that wraps.
func released(t *testing.T, name string) string {
	file, err := os.ReadFile("testdata/" + name + ".json.gz")
	require.NoError(t, err)
	r, err := gzip.NewReader(bytes.NewReader(file))
	require.NoError(t, err)
	text, err := io.ReadAll(r)
	require.NoError(t, err)
	return string(text)
}

func TestReleasedFeedbackPoliciesActAsBefore(t *testing.T) {
	for _, name := range []string{"delay", "turn"} {
		migrated, err := migrate.Read(strings.NewReader("\ufeff" + released(t, name)))
		require.NoError(t, err)
		var file bytes.Buffer
		require.NoError(t, migrated.Write(&file))
		m, err := policy.Read(&file)
		require.NoError(t, err)
		assert.Equal(t, migrated, m)
		assert.Equal(t, "dp", m.Estimator)
		assert.NotNil(t, m.Constraints[0].RiskBound)
		runner, err := m.NewRunner()
		require.NoError(t, err)

		var runs []struct {
			Draw             float64
			States, Controls [][]float64
		}
		recorded, err := os.ReadFile("testdata/" + name + ".runs.json")
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(recorded, &runs))
		require.NotEmpty(t, runs)
		for i, want := range runs {
			run := runner.Start(want.Draw)
			for step, x := range want.States {
				u, err := run.Act(x)
				require.NoError(t, err)
				assert.InDeltaSlice(t, want.Controls[step], u, 1e-12, "%s, run %d, step %d", name, i, step)
			}
		}
	}
}

func TestAMigratedPolicyKnowsWhenItIsOutside(t *testing.T) {
	m, err := migrate.Read(strings.NewReader(released(t, "delay")))
	require.NoError(t, err)
	run := m.Start(rand.New(rand.NewPCG(1, 2)))
	for step, x := range []float64{0, 50, 1e308} {
		u, err := run.Act([]float64{3, x})
		require.NoError(t, err)
		assert.Equal(t, step > 0, run.Outside())
		assert.InDelta(t, 0, u[0], 0.8)
	}
}

func TestPackagePolicyNamesTheCure(t *testing.T) {
	_, err := policy.Read(strings.NewReader(released(t, "turn")))
	assert.ErrorContains(t, err, "planner export")
}

func TestDamagedFeedbackPoliciesAreRefused(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{`"variable":0`, `"variable":7`, `"lags"`},
		{`"origin":[`, `"origin":[0,`, "the rule of step 0"},
		{`"q":[[`, `"q":[[0,`, "the rule of step 0"},
		{`"angles":[0]`, `"angles":[9]`, "the rule of step 0"},
		{`horizon: 3`, `horizon: 4`, "each of the 4 steps"},
		{`"weight":0.5`, `"weight":0.7`, "add up to"},
		{`"law":[`, `"law":[null,`, "each of the 3 steps"},
	} {
		_, err := migrate.Read(strings.NewReader(strings.Replace(released(t, "turn"), c.from, c.to, 1)))
		assert.ErrorContains(t, err, c.want, c.to)
	}
}

func ExampleLoad() {
	m, err := migrate.Load("testdata/plans.json")
	if err != nil {
		panic(err)
	}
	runner, err := m.NewRunner()
	if err != nil {
		panic(err)
	}
	u, err := runner.Start(0.9).Act([]float64{3, 0})
	fmt.Println(m.States, m.Closed(), u, err)
	// Output: [heading x] false [0.37425029277801514] <nil>
}
