package stepwise

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/planner/planner/internal/sample"
)

func TestWindowsDoNotDependOnTheSeedOrStartWithoutAPast(t *testing.T) {
	recording := simulate(plants["hidden gain"], 1, 50_000, whiteNoise)
	runs, _ := sample.Prepare(recording, nil, 0)
	heldOut := func(seed uint64) log {
		return log{Runs: sample.Stretches(runs, windowSteps, seed)}.split(0, quickSteps).heldOut
	}
	assert.Equal(t, heldOut(0).X, heldOut(1).X)
	assert.NotContains(t, heldOut(0).State(0, 0), recording.State(0, 0)[0])
}
