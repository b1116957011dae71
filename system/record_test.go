package system

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
)

func TestScansRecordTheRunsThatSteppingDoes(t *testing.T) {
	ctx, runs := t.Context(), Runs{Seed: 3, First: 5, Count: 37}
	for _, name := range Names() {
		s, err := Open(name)
		if err != nil || s.Simulator != nil {
			continue // not written as equations
		}
		logged, err := s.Collect(ctx, CollectOptions{Runs: 3})
		require.NoError(t, err)
		for _, o := range []CollectOptions{{Runs: 1}, {Runs: 1, Feedback: true}, {Plans: logged.Plans()}} {
			log, err := s.Log(o)
			require.NoError(t, err)
			want, err := log.stepByStep(ctx)(ctx, runs)
			require.NoError(t, err)
			got, err := log.inScans(ctx)(ctx, runs)
			require.NoError(t, err)
			assert.Equal(t, want.IDs, got.IDs, name)
			assert.True(t, floats.EqualApprox(want.X, got.X, 1e-10) && floats.EqualApprox(want.U, got.U, 1e-10), name)
		}
	}
}
