package planner

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/problem"
	"example.com/planner/system"
)

func savedBytes(t *testing.T, m *Model, p *problem.Problem) []byte {
	var file bytes.Buffer
	require.NoError(t, m.Save(t.Context(), &file, p))
	return file.Bytes()
}

func loadBytes(t *testing.T, path string, data []byte) (*Model, *problem.Problem, error) {
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return Load(t.Context(), path)
}

func TestALoadedModelPlansAsTheFittedOneDoes(t *testing.T) {
	s, log, o := flights(t, 600)
	log.End(7, 9)
	p, moved := s.Task.WithDelta(0.2), s.Task.WithDelta(0.3)
	moved.Start["px"] = 0.2
	for name, o := range map[string]Options{
		"in memory":         {Seed: 3, Confidence: 0.95},
		"streamed":          o,
		"streamed residual": {Estimator: Residual, SampleRuns: o.SampleRuns, Candidates: o.Candidates},
		"direct":            {Estimator: Direct, Sigma: 2, Lambda: 1e-5},
	} {
		t.Run(name, func(t *testing.T) {
			fitted, err := FitFor(t.Context(), log, p, o)
			require.NoError(t, err)
			data := savedBytes(t, fitted, p)
			loaded, itsProblem, err := loadBytes(t, filepath.Join(t.TempDir(), "model"), data)
			require.NoError(t, err)
			require.Equal(t, p, itsProblem)
			require.True(t, bytes.Equal(data, savedBytes(t, loaded, p)))

			want, err := fitted.Plan(t.Context(), moved)
			require.NoError(t, err)
			got, err := loaded.Plan(t.Context(), moved)
			require.NoError(t, err)
			require.Equal(t, want, got)
		})
	}
}

// drifter has two steps, so that its models are small. Under a plan (u₀, u₁) it ends at
// Normal(g(u₀) + g(u₁), 2·0.1²), where g(u) = u + u²/2.
const drifter = `
states: [x]
controls: [u]
start: {x: "uniform(-0.2, 0.2)"}
next: {x: "x + u + u^2 / 2 + normal(0, 0.1)"}
logging: {controls: {u: "uniform(0, 1)"}}
task:
  start: {x: 0}
  horizon: 2
  cost: {running: u^2}
  constraints: [{name: far, delta: 0.2, reach: [expr: x > 1]}]
`

func TestModelsOfFormat1StillPlan(t *testing.T) {
	s, err := system.Parse([]byte(drifter))
	require.NoError(t, err)
	for _, estimator := range []Estimator{Stepwise, Residual} {
		m, p, err := Load(t.Context(), filepath.Join("testdata", "format1-"+string(estimator)+".model"))
		require.NoError(t, err)
		r, err := m.Plan(t.Context(), p)
		require.NoError(t, err)
		assert.Equal(t, RunCounts{Logged: 300, Distinct: 300, Independent: 300}, r.Runs)
		truth, err := s.Evaluate(t.Context(), r.Policy, system.EvaluateOptions{Trials: 20_000})
		require.NoError(t, err)
		assert.InDelta(t, truth.Risk, r.Policy.Constraints[0].Risk, 0.05)
		// At best both controls are u, with 2·g(u) = 1 + 0.84·0.1·√2, which costs 2u² = 0.415.
		assert.InDelta(t, 0.46, r.Policy.Cost, 0.045)
	}
}

func TestDamagedModelsAreRefused(t *testing.T) {
	good, err := os.ReadFile("testdata/format1-stepwise.model")
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "damaged.model")
	refused := func(data []byte, why string) {
		t.Helper()
		_, _, err := loadBytes(t, path, data)
		require.ErrorContains(t, err, path)
		require.ErrorContains(t, err, why)
	}
	for at := 0; at < len(good); at += 1 + min(at/40*50, 499) {
		refused(good[:at], "cut short")
		flipped := bytes.Clone(good)
		flipped[at] ^= 4
		refused(flipped, "model")
	}
	refused(good[:len(good)-1], "cut short")
	refused(append(bytes.Clone(good), 0), "1 bytes follow")
	refused([]byte(`{"format": 1}`), "not a saved model")
	refused([]byte("planner model\n\x03\x00\x00\x00"), "format 3")

	m, p, err := loadBytes(t, path, good)
	require.NoError(t, err)
	require.NoError(t, os.Truncate(path, int64(len(good)-100)))
	_, err = m.Plan(t.Context(), p)
	require.ErrorContains(t, err, "cut short")
}

func BenchmarkPlanAgain(b *testing.B) {
	s, log, _ := flights(b, 2500)
	m, err := FitFor(b.Context(), log, s.Task, Options{})
	require.NoError(b, err)
	for b.Loop() {
		_, err := m.Plan(b.Context(), s.Task)
		require.NoError(b, err)
	}
}
