package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReportsAreWrittenWithTheirCommandsOutputsOrNotAtAll(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed[any](t, "collect --system rover --runs 400 --out runs.arrow")
	const solve = "solve --data runs.arrow --out policy.json --report report.html --figures figures --delta "

	assert.Equal(t, 3, execute(t, solve+"0.001").status)
	assert.Equal(t, 2, execute(t, solve+"0.3 --report policy.json").status)
	assert.Equal(t, 1, execute(t, solve+"0.3 --report runs.arrow").status)
	require.NoError(t, os.MkdirAll("taken/controls.svg", 0o777))
	assert.Contains(t, execute(t, solve+"0.3 --figures taken").stderr, "controls.svg: it is a folder")
	left, err := filepath.Glob("*")
	require.NoError(t, err)
	assert.Equal(t, []string{"runs.arrow", "taken"}, left)
	assert.NoFileExists(t, "taken/paths.svg")

	succeed[any](t, solve+"0.3")
	succeed[any](t, "evaluate --policy policy.json --system rover --trials 100 --report evaluate.html")
	succeed[any](t, "mpc --system rover --method cem --report mpc.html")
	for _, name := range []string{"policy.json", "report.html", "figures/paths.svg", "figures/backtest.png",
		"evaluate.html", "mpc.html"} {
		assert.FileExists(t, name)
	}
}

func TestCompareWritesItsRowsAsJSONAndCSV(t *testing.T) {
	t.Chdir(t.TempDir())
	const line = "compare --system rover --runs 60 --trials 500 --methods planner,cem --loop open "
	rows := succeed[struct{ Methods []map[string]any }](t,
		line+"--delta 0.01 --csv rows.csv --report compare.html").Methods
	require.Len(t, rows, 4)
	assert.Subset(t, rows[0], map[string]any{"name": "planner", "status": "declined", "cost": nil,
		"simulator_runs": 60.0})
	assert.Subset(t, rows[3], map[string]any{"name": "cem", "model": "nominal", "loop": "open", "trials": 500.0})
	table, err := os.ReadFile("rows.csv")
	require.NoError(t, err)
	assert.Equal(t, 5, strings.Count(string(table), "\n"))
	assert.FileExists(t, "compare.html")

	for _, wrong := range []string{"--methods plannr", "--loop half", "--methods boole --loop closed", "--runs 0",
		"--delta 1"} {
		assert.Equal(t, 2, execute(t, "compare --system rover "+wrong).status, wrong)
	}
}
