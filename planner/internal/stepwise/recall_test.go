package stepwise

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
)

// The slowest filter outlasts many blocks, so their memory must be handed on many times.
func TestBlocksRecallWhatOnePassThroughTheRecordingDoes(t *testing.T) {
	const steps, stretch = 1003, 8
	recording := simulate(plants["hidden gain"], 1, steps, whiteNoise)
	runs, domain := sample.Prepare(recording, nil, 0)
	runs = sample.Stretches(runs, stretch, 0)
	m := newModel(runs, support.NewDomain(runs.Set, domain.Periods()))
	got, err := m.logOf(t.Context(), runs)
	require.NoError(t, err)

	fromRest := m.newRecall(recording, eachTransition, true)
	for run, origin := range runs.Origins {
		want := make([]float64, m.remembered())
		require.NoError(t, fromRest.run(t.Context(), want, recording, 0, origin.Step))
		for j := range want {
			require.InDelta(t, want[j], got.past[j*runs.Len()+run], 1e-8, "history %d at step %d", j, origin.Step)
		}
	}
}
