package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/dataset"
	"example.com/planner/internal/rng"
	"example.com/planner/planner"
	"example.com/planner/policy"
	"example.com/planner/problem"
)

// saveTankLog writes what a historian might: named batches of unequal length, decimal commas and a dropped sample.
func saveTankLog(t *testing.T) {
	var text strings.Builder
	text.WriteString("Tank 4\n\nBatch;Time (s);Füllstand: m;Flow SP;Site\n")
	r := rng.New(1, "tank")
	for batch := range 150 {
		level := 0.1 * r.NormFloat64()
		for step := range 7 + r.IntN(3) {
			flow := r.Float64()
			if batch != 5 || step != 2 {
				fmt.Fprintf(&text, "B%03d;%d;%.4f;%.4f;7\n", batch, 10*step, level, flow)
			}
			level += flow + 0.02*r.NormFloat64()
		}
	}
	require.NoError(t, os.WriteFile("tank.csv", []byte(strings.ReplaceAll(text.String(), ".", ",")), 0o644))
}

func TestFromALogToAPolicyAndItsControls(t *testing.T) {
	t.Chdir(t.TempDir())
	saveTankLog(t)
	found := succeed[struct {
		dataset.Profile
		Feedback      planner.Feedback
		SmallestDelta float64 `json:"smallest_delta"`
	}](t, "inspect --data tank.csv")
	assert.Equal(t, 150, found.Runs)
	assert.Equal(t, 1, found.Time.Gaps)
	assert.False(t, found.Feedback.Detected)
	assert.InDelta(t, 0.0302, found.SmallestDelta, 1e-4) // 1 - 0.01^(1/150)
	assert.Contains(t, execute(t, "inspect --data tank.csv").stdout, "constant")
	assert.Contains(t, execute(t, "solve --data tank.csv").stderr, "planner init")

	assert.Contains(t, execute(t, "init --data tank.csv --out tank.yaml").stderr, "has a gap or is uneven in run B005")
	assert.Equal(t, 1, execute(t, "convert --data tank.csv --problem tank.yaml --out tank.parquet").status,
		"a draft fills nothing")
	text, err := os.ReadFile("tank.yaml")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile("tank.yaml", bytes.Replace(text, []byte("# resample"), []byte("resample"), 1),
		0o644))
	drafted, err := problem.Load("tank.yaml")
	require.NoError(t, err)
	assert.Equal(t, "[Füllstand: m] [Flow SP] 6 10",
		fmt.Sprint(drafted.States, drafted.Controls, drafted.Horizon, drafted.Resample))
	assert.Contains(t, execute(t, "init --data tank.csv --out tank.yaml").stderr, "--force")

	succeed[any](t, "solve --data tank.csv --problem tank.yaml --out a.json")
	succeed[any](t, "convert --data tank.csv --problem tank.yaml --out tank.parquet")
	succeed[any](t, "solve --data tank.parquet --out b.json")
	a, err := policy.Load("a.json")
	require.NoError(t, err)
	b, err := policy.Load("b.json")
	require.NoError(t, err)
	assert.Equal(t, a.Mixture, b.Mixture)

	drawn := succeed[struct {
		Entry int
		U     [][]float64
	}](t, "draw --policy a.json --out drawn.csv")
	assert.Equal(t, a.Mixture[drawn.Entry].U, drawn.U)
	table, err := os.ReadFile("drawn.csv")
	require.NoError(t, err)
	assert.Contains(t, string(table), fmt.Sprintf("run,step,Flow SP\n%d,0,%v\n", drawn.Entry, drawn.U[0][0]))
	assert.Equal(t, 1+6*len(a.Mixture), strings.Count(execute(t, "draw --policy a.json --all").stdout, "\n"))
}

func TestADraftKeepsNamesAsText(t *testing.T) {
	t.Chdir(t.TempDir())
	names := []string{"level\n[m]", "a: b # c", "T", "valve\nopen\t`%`"}
	rows := [][]string{append([]string{"run", "idle\nhorizon: 1"}, names...)}
	r := rng.New(1, "names")
	for row := range 120 {
		rows = append(rows, strings.Fields(fmt.Sprint(row/4, 0, r.Float64(), r.Float64(), r.Float64(), r.Float64())))
	}
	var text bytes.Buffer
	require.NoError(t, csv.NewWriter(&text).WriteAll(rows))
	require.NoError(t, os.WriteFile("log.csv", text.Bytes(), 0o644))
	succeed[any](t, "init --data log.csv --out p.yaml")
	drafted, err := problem.Load("p.yaml")
	require.NoError(t, err)
	assert.Equal(t, []any{names[:3], names[3:], 3}, []any{drafted.States, drafted.Controls, drafted.Horizon})
	succeed[any](t, "convert --data log.csv --problem p.yaml --out log.arrow")
}

func TestDraftsOfPublicLogsLeaveRoomAndRead(t *testing.T) {
	const folder = "../../../shared/data/"
	if _, err := os.Stat(folder); err != nil {
		t.Skip("the public data is not beside this repository")
	}
	for name, want := range map[string]string{
		"px4": "[rollspeed pitchspeed yawspeed q[0] q[1] q[2] q[3]] [control[0] control[1] control[2]] " +
			"20 0.1",
		"tanks/train.csv": "[level] [pump] 10 0.15",
		"wh/test.csv":     "[y] [u] 50 0.05",
		"dryer":           "[JacketTemperatureSP DryerTemperatureSP] 10 0.4",
	} {
		task := t.TempDir() + "/task.yaml"
		succeed[any](t, "init --data "+folder+name+" --out "+task)
		p, err := problem.Load(task)
		require.NoError(t, err)
		assert.Contains(t, fmt.Sprint(p.States, p.Controls, p.Horizon, p.Constraints[0].Delta), want)
		succeed[any](t, "convert --data "+folder+name+" --problem "+task+" --out "+task+".arrow")
	}
}

func TestAFaultyLogLeavesNoOutput(t *testing.T) {
	t.Chdir(t.TempDir())
	saveTankLog(t)
	out := execute(t, "convert --data tank.csv --out tank.arrow")
	assert.Equal(t, 1, out.status)
	assert.Contains(t, out.stderr, "has a gap or is uneven in run B005")
	assert.NoFileExists(t, "tank.arrow")
}

func TestAHugeValueIsReportedWithItsFile(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("log.csv", []byte("run,step,px,ux\n0,0,0,1\n0,1,1e200,\n1,0,0,2\n1,1,2,\n"), 0o644))
	require.NoError(t, os.WriteFile("p.yaml", []byte("states: [px]\ncontrols: [ux]\ncost: {running: ux^2}\n"), 0o644))
	assert.Contains(t, execute(t, "inspect --data log.csv --problem p.yaml").stdout, "run 0 has 1e+200 for px")
	assert.Contains(t, execute(t, "solve --data log.csv --problem p.yaml").stderr, "log.csv: run 0 has 1e+200 for px")
}

func TestEveryFormatOfALogGivesTheSamePolicy(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed[any](t, "collect --system quadrotor --runs 600 --out log.arrow")
	log, err := dataset.Open(t.Context(), "log.arrow")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile("task.yaml", log.Problem(), 0o644))
	names := []string{"log.arrows", "log.parquet", "log.tsv", "log.csv"}
	for _, name := range names {
		succeed[any](t, "convert --data log.arrow --out "+name)
	}
	text, err := os.ReadFile("log.csv")
	require.NoError(t, err)
	lines := slices.Collect(strings.Lines(string(text)))
	slices.Reverse(lines[1:])
	european := strings.NewReplacer(",", ";", ".", ",").Replace(strings.Join(lines, ""))
	require.NoError(t, os.WriteFile("backwards.csv", []byte(european), 0o644))

	solved := func(name string) string {
		succeed[any](t, "solve --problem task.yaml --delta 0.1 --out policy.json --data "+name)
		written, err := os.ReadFile("policy.json")
		require.NoError(t, err)
		return string(written)
	}
	want := solved("log.arrow")
	for _, name := range append(names, "backwards.csv") {
		assert.Equal(t, want, solved(name), name)
	}
}

func TestF1TENTH(t *testing.T) {
	const folder = "../../../shared/data/f1tenth"
	if _, err := os.Stat(folder); err != nil {
		t.Skip("the public data is not beside this repository")
	}
	task := t.TempDir() + "/car.yaml"
	require.NoError(t, os.WriteFile(task, []byte(`{states: [x, y, heading, speed], controls: [steer, target],
	  cost: {running: steer^2 + target^2},
	  constraints: [{delta: 0.2, avoid: [ball: {axes: [x, y], center: [0.75, 0], radius: 0.05}],
	    reach: [expr: x > 0.8 && abs(y) < 0.3]}]}`), 0o600))
	line := "solve --data " + folder + " --problem " + task
	assert.LessOrEqual(t, *succeed[policy.Mixed](t, line).Constraints[0].RiskBound, 0.2)
	refusal := execute(t, line+" --delta 0.05")
	assert.Equal(t, 3, refusal.status)
	assert.Contains(t, refusal.stderr, "at least 90 runs")
}
