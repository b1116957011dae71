package main

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASavedModelStandsInForTheHouse(t *testing.T) {
	t.Chdir(t.TempDir())
	type document = map[string]any
	succeed[document](t, "collect --system house --runs 400 --feedback --out log.arrow")
	succeed[document](t, "solve --data log.arrow --loop closed --save-model model.yaml --out law.json")

	truth := succeed[document](t, "evaluate --policy law.json --system house --trials 20000")
	estimate := succeed[document](t, "evaluate --policy law.json --model model.yaml --trials 20000 --report e.html")
	assert.NotContains(t, truth, "basis")
	assert.Contains(t, estimate["basis"], "no promise")
	assert.InEpsilon(t, truth["cost"], estimate["cost"], 0.05)
	assert.InDelta(t, truth["risk"], estimate["risk"], 0.03)
	assert.Contains(t, execute(t, "evaluate --policy law.json --model model.yaml --trials 100").stdout, "no promise")

	const small = " --samples 64 --rollouts 4 --trials 3"
	known := succeed[document](t, "mpc --system house --model house"+small)
	learned := succeed[document](t, "mpc --system house --model model.yaml"+small)
	assert.InEpsilon(t, known["cost"], learned["cost"], 0.1)
	assert.NotContains(t, learned, "basis")
	assert.Contains(t, succeed[document](t, "mpc --model model.yaml --report m.html"+small)["basis"], "no promise")
	for _, name := range []string{"e.html", "m.html"} {
		page, err := os.ReadFile(name)
		require.NoError(t, err)
		assert.Contains(t, string(page), "no promise")
	}

	succeed[document](t, "collect --system house --policy law.json --runs 2000 --out fresh.arrow")
	var certificate document // whether so few runs settle it does not matter here
	certified := execute(t, "certify --policy law.json --data fresh.arrow --json")
	require.NoError(t, json.Unmarshal([]byte(certified.stdout), &certificate))
	assert.InDelta(t, 0, certificate["strayed_runs"], 0)
	assert.InDelta(t, truth["risk"], certificate["constraints"].([]any)[0].(document)["risk"], 0.015)

	for line, want := range map[string]string{
		"evaluate --policy law.json":                                 "--system, or a saved model",
		"evaluate --policy law.json --model log.arrow":               "not a saved model",
		"evaluate --policy law.json --model model.yaml --set peak=1": "nothing to set",
		"mpc --system house --model model.yaml --forecast log.arrow": "leave out --history and --forecast",
		"mpc --model pendulum":                                       "name it with --system",
		"mpc --system pendulum --model model.yaml":                   "must list the controls",
		"mpc --model model.yaml --report model.yaml":                 "model.yaml",
	} {
		out := execute(t, line)
		assert.NotZero(t, out.status, line)
		assert.Contains(t, out.stderr, want, line)
	}
}
