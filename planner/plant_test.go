package planner_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/planner/planner"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func plant(definition string) *system.System { return must(system.Parse([]byte(definition))) }

// logOf records runs whose controls did not answer their noise. With 0 steps, they last for the task's horizon.
func logOf(t testing.TB, s *system.System, runs, steps int) *trajectory.Set {
	return must(s.Collect(t.Context(), system.CollectOptions{Runs: runs, Steps: steps}))
}

func truthOf(t testing.TB, s *system.System, p *policy.Mixed) *system.Evaluation {
	return must(s.Evaluate(t.Context(), p, system.EvaluateOptions{Trials: 20_000}))
}

func fit(t testing.TB, runs trajectory.Source, p *problem.Problem) *planner.Model {
	t.Helper()
	m, err := planner.FitFor(t.Context(), runs, p, planner.Options{})
	require.NoError(t, err)
	return m
}
