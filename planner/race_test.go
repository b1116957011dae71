package planner

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/planner/internal/rating"
	"example.com/planner/system"
)

// The race replays most candidates a few times only. It must choose as if it had replayed them all in every scenario.
func TestTheRaceFindsWhatRatingEveryCandidateDoes(t *testing.T) {
	ctx := t.Context()
	for _, name := range []string{"quadrotor", "rover"} {
		t.Run(name, func(t *testing.T) {
			simulator, err := system.Open(name)
			require.NoError(t, err)
			log, err := simulator.Collect(ctx, system.CollectOptions{Runs: 300})
			require.NoError(t, err)
			p := simulator.Task.WithDelta(0.15)
			m, err := FitFor(ctx, log, p, Options{})
			require.NoError(t, err)
			r, err := m.newResult(p)
			require.NoError(t, err)
			plans, err := m.plans(r)
			require.NoError(t, err)
			s, err := m.newSetting(ctx, r)
			require.NoError(t, err)
			require.NoError(t, s.appoint(ctx))

			verdict, err := s.judge.Race(ctx, plans)
			require.NoError(t, err)
			raced, err := rating.Mix(ctx, rating.Finalists(verdict.Ratings), rating.Deltas(p))
			require.NoError(t, err)
			all, err := s.judge.Rate(ctx, plans)
			require.NoError(t, err)

			replays := 0
			for i, full := range all {
				own := verdict.Ratings[i]
				replays += own.Replays
				if own.Bound != nil {
					assert.Equal(t, full.Risk, own.Risk)
					assert.InEpsilon(t, full.Cost, own.Cost, 1e-9)
					assert.Equal(t, full.ModelError, own.ModelError)
				}
				if full.Bound != nil { // Rate bounds each as if it were the only one
					e := s.judge.Evidence(false)
					e.Risk, e.ModelError, e.Multiplicity = full.Risk[0], full.ModelError[0], verdict.Multiplicity
					full.Bound[0] = rating.Bound(e)
				}
			}
			best, err := rating.Mix(ctx, rating.Finalists(all), rating.Deltas(p))
			require.NoError(t, err)
			assert.LessOrEqual(t, raced.Cost, 1.005*best.Cost)
			assert.GreaterOrEqual(t, raced.Cost, 0.98*best.Cost, "only the offset of a mixture makes it cheaper")
			assert.Less(t, replays, len(plans)*log.Len()/3)
		})
	}
}
