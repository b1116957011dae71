package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const sensorNoise = 0.005

// writeCircuit logs a resonant filter, a diode and a second filter, through a noisy sensor.
func writeCircuit(t *testing.T, path string, seed uint64, rows ...int) {
	t.Helper()
	r, table := rand.New(rand.NewPCG(seed, 0)), []byte("run,step,u,y\n")
	for run, count := range rows {
		var v, before, y float64
		for step := range count {
			u := r.NormFloat64()
			table = fmt.Appendf(table, "%d,%d,%g,%g\n", run, step, u, y+sensorNoise*r.NormFloat64())
			y = 0.7*y + 0.3*(v-math.Log1p(math.Exp(3*v))/4)
			v, before = 1.3*v-0.6*before+0.5*u, v
		}
	}
	require.NoError(t, os.WriteFile(path, table, 0o666))
}

type predicted struct {
	States []struct {
		RMSE, Coverage float64
		LinearRMSE     float64 `json:"linear_rmse"`
	}
}

func TestPredictFindsACurveBetweenTwoFilters(t *testing.T) {
	t.Chdir(t.TempDir())
	writeCircuit(t, "log.csv", 1, 8000)
	writeCircuit(t, "on.csv", 2, 1500, 10, 700)
	require.NoError(t, os.WriteFile("p.yaml", []byte("states: [y]\ncontrols: [u]\n"), 0o666))

	const line = "predict --on on.csv --warmup 45 "
	fitted := succeed[predicted](t, line+"--data log.csv --problem p.yaml --save-model m --out out.csv --figures f")
	y := fitted.States[0]
	assert.Less(t, y.RMSE, 1.5*sensorNoise)
	assert.Greater(t, y.LinearRMSE, 10*sensorNoise)
	assert.InDelta(t, 0.92, y.Coverage, 0.07)
	assert.FileExists(t, "f/prediction-2.svg")
	table, err := os.ReadFile("out.csv")
	require.NoError(t, err)
	assert.True(t, strings.HasPrefix(string(table), "run,step,y,y_low,y_high\n0,45,"))
	assert.Equal(t, 1+1500-45+700-45, strings.Count(string(table), "\n"))
	assert.Equal(t, fitted, succeed[predicted](t, line+"--model m"))

	require.NoError(t, os.WriteFile("other.csv", []byte("step,u,z\n0,1,2\n1,1,3\n"), 0o666))
	for flags, cure := range map[string]string{"--warmup 1500": "from 1 to 1499", "--on other.csv": "other.csv"} {
		out := execute(t, line+"--model m --out none.csv "+flags)
		assert.Equal(t, 1, out.status)
		assert.Contains(t, out.stderr, cure)
		assert.NoFileExists(t, "none.csv")
	}
}

func TestPredictLearnsFromOneRecordingWhateverTheHorizon(t *testing.T) {
	inRoomFolder(t)
	const line = "predict --data room.csv --problem p.yaml --on room.csv"
	for _, horizon := range []int{600, 1800, 5000} {
		task := fmt.Sprintf("{states: [temp], controls: [heat], exogenous: [outside], horizon: %d}", horizon)
		writeFiles(t, map[string]string{"p.yaml": task})
		// Noise of 0.1 that fades by a tenth each step adds up to 0.1/√(1 − 0.9²).
		assert.InDelta(t, 0.23, succeed[predicted](t, line).States[0].RMSE, 0.04, horizon)
	}
	assert.Contains(t, execute(t, line+" --report page.html").stdout, "Wrote page.html.")
}
