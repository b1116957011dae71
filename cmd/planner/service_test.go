package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/internal/rng"
	"example.com/planner/planner"
	"example.com/planner/policy"
)

func writeFiles(t *testing.T, files map[string]string) {
	for name, text := range files {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
}

// forecastText has a scenario of six steps for each outside temperature. Steps 2 and 3 are dear.
func forecastText(outsides ...float64) string {
	text := "run,step,outside,price\n"
	for run, outside := range outsides {
		for step, price := range []int{1, 1, 5, 5, 1, 1} {
			text += fmt.Sprintf("%d,%d,%g,%d\n", run, step, outside, price)
		}
	}
	return text
}

// inRoomFolder moves to a folder with one recording of temp' = temp + 0.1·(outside − temp) + 3·heat + N(0, 0.1²).
func inRoomFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	var log strings.Builder
	log.WriteString("step,temp,heat,outside\n")
	r, temp, outside := rng.New(1, "room"), 21.0, 5.0
	for step := range 1801 {
		heat := min(max(0.5+0.1*(21.5-temp)+0.3*r.NormFloat64(), 0), 1)
		fmt.Fprintf(&log, "%d,%.4f,%.4f,%.4f\n", step, temp, heat, outside)
		temp += 0.1*(outside-temp) + 3*heat + 0.1*r.NormFloat64()
		outside += 0.1*(5-outside) + r.NormFloat64()
	}
	writeFiles(t, map[string]string{
		"room.csv": log.String(),
		"room.yaml": `{states: [temp], controls: [heat], exogenous: [outside, price], horizon: 6,
cost: {running: price * heat}, constraints: [{name: warm, delta: 0.1, stay: [expr: temp > 20]}]}`,
		"forecast.csv": forecastText(5),
		"latest.csv":   "step,temp,heat,outside\n0,21,0.5,5\n1,20.9,0.6,5\n2,21.1,,5\n",
	})
}

const room = " --data room.csv --problem room.yaml --forecast forecast.csv"

// expectedPath returns the least temperature of a plan's mean path at 5 degrees outside, and its cost.
func expectedPath(temp float64, plan policy.Sequence) (least, cost float64) {
	least = math.Inf(1)
	for step, price := range []float64{1, 1, 5, 5, 1, 1} {
		temp += 0.1*(5-temp) + 3*plan[step][0]
		least, cost = min(least, temp), cost+price*plan[step][0]
	}
	return least, cost
}

func TestSolvePlansFromAHistoryForAForecast(t *testing.T) {
	inRoomFolder(t)
	mixed := succeed[policy.Mixed](t, "solve --refine --history latest.csv --save-model room.model"+room)
	assert.Equal(t, "the last row of the history: temp = 21.1", mixed.From)
	least, cost := expectedPath(21.1, mixed.Mixture[0].U)
	assert.InDelta(t, 20.3, least, 0.2)
	assert.Less(t, cost, 0.7*14*0.5, "holding 20 degrees takes 0.5 at each step")

	const again = "solve --model room.model --refine --forecast forecast.csv "
	assert.Equal(t, mixed, succeed[policy.Mixed](t, again+"--history latest.csv"))
	warmer := succeed[policy.Mixed](t, again+"--start temp=22.5")
	assert.Equal(t, "temp = 22.5", warmer.From)
	assert.Less(t, warmer.Cost, mixed.Cost)

	writeFiles(t, map[string]string{"forecast.csv": forecastText(5, 2)})
	assert.Greater(t, succeed[policy.Mixed](t, again+"--history latest.csv").Cost, 1.1*mixed.Cost)
}

func TestAStretchIsNamedByItsPlaceInTheRecording(t *testing.T) {
	inRoomFolder(t)
	entry := succeed[policy.Mixed](t, "solve --history latest.csv"+room).Mixture[0]
	var step int
	_, err := fmt.Sscanf(fmt.Sprint(entry.Candidate), "run 0 from step %d", &step)
	require.NoError(t, err)
	log, err := os.ReadFile("room.csv")
	require.NoError(t, err)
	assert.Regexp(t, fmt.Sprintf(`\n%d,[^,]+,%.4f,`, step, entry.U[0][0]), string(log))
}

func TestLawsAndReachComeFromASavedModelAsFromTheLog(t *testing.T) {
	inRoomFolder(t)
	writeFiles(t, map[string]string{"points.csv": "temp\n22\n18.2\n"})
	type document = map[string]any
	for _, command := range []string{"solve --loop closed", "dp --rounds 3", "reach --points points.csv"} {
		command += " --start temp=21"
		fitted := succeed[document](t, command+room+" --save-model room.model")
		assert.Equal(t, fitted, succeed[document](t, command+" --model room.model --forecast forecast.csv"), command)
	}
	// At full heat, 18.2 degrees become 19.88 ± 0.1.
	got := succeed[struct{ Probability []float64 }](t, "reach --points points.csv"+room)
	assert.InDeltaSlice(t, []float64{1, 0.1}, got.Probability, 0.1)

	succeed[any](t, "solve --loop closed --start temp=21 --out law.json --report law.html"+room)
	law, err := policy.Load("law.json")
	require.NoError(t, err)
	assert.True(t, law.Closed())
	assert.Equal(t, []string{"outside", "price"}, law.Exogenous)
	assert.FileExists(t, "law.html")
}

func TestBadSituationsGetOneMessageAndNoPolicy(t *testing.T) {
	inRoomFolder(t)
	writeFiles(t, map[string]string{
		"short.csv": "outside,price\n5,1\n5,1\n", "holed.csv": strings.Replace(forecastText(5), "0,3,5,5", "0,3,,5", 1),
		"other.csv": "step,wind\n0,1\n1,1\n", "empty.csv": "",
		"fast.csv": "time,outside,price\n0,5,1\n15,5,1\n", "slow.csv": "time,temp,heat,outside\n0,21,1,5\n60,21,1,5\n",
		"two.csv": "run,temp,heat,outside\n0,21,0.5,5\n1,21,0.5,5\n",
	})
	for flags, want := range map[string]outcome{
		"--loop half":                            {stderr: "open or closed", status: 2},
		"--loop closed --estimator residual":     {stderr: "stepwise", status: 2},
		"--loop closed --candidates room.csv":    {stderr: "--candidates", status: 2},
		"--start tmp=21":                         {stderr: `"temp"`, status: 2},
		"--start temp=warm":                      {stderr: "finite number", status: 2},
		"--start temp=nan":                       {stderr: "finite number", status: 2},
		"--start 21":                             {stderr: "--start", status: 2},
		"--start temp=21 --history latest.csv":   {stderr: "history", status: 2},
		"--horizon 0":                            {stderr: "--horizon", status: 2},
		"--horizon 9":                            {stderr: "the forecast has 6 rows", status: 1},
		"--forecast short.csv":                   {stderr: "the forecast has 2 rows", status: 1},
		"--forecast holed.csv":                   {stderr: "holed.csv", status: 1},
		"--forecast other.csv":                   {stderr: "other.csv", status: 1},
		"--forecast empty.csv":                   {stderr: "empty.csv", status: 1},
		"--forecast missing.csv":                 {stderr: "missing.csv", status: 1},
		"--forecast=":                            {stderr: "--forecast is empty", status: 2},
		"--history other.csv":                    {stderr: "other.csv", status: 1},
		"--history slow.csv --forecast fast.csv": {stderr: "15 apart", status: 1},
		"--history two.csv":                      {stderr: "two.csv", status: 1},
		"--history empty.csv":                    {stderr: "empty.csv", status: 1},
		"--start temp=90":                        {stderr: "outside the data", status: 3},
		"--start temp=18":                        {stderr: "the start already breaks it", status: 3},
	} {
		got := execute(t, "solve --out policy.json"+room+" "+flags)
		assert.Equal(t, want.status, got.status, flags)
		assert.Contains(t, got.stderr, want.stderr, flags)
		assert.NoFileExists(t, "policy.json", flags)
	}
	assert.Contains(t, execute(t, "solve --history latest.csv --out latest.csv"+room).stderr, "also an input")
}

// headingText is a log of a heading in degrees that crosses 180: yaw' = yaw + 5·u + N(0, 0.5²).
func headingText() string {
	var log strings.Builder
	log.WriteString("run,step,yaw,u\n")
	r := rng.New(1, "heading")
	for run := range 400 {
		yaw, pace := 170.0, r.Float64()
		for step := range 13 {
			u := pace + 0.1*r.NormFloat64()
			fmt.Fprintf(&log, "%d,%d,%.4f,%.4f\n", run, step, math.Remainder(yaw, 360), u)
			yaw += 5*u + 0.5*r.NormFloat64()
		}
	}
	return log.String()
}

func TestDegreesAreFoundAtTheirSeamAndNotTakenForRadians(t *testing.T) {
	t.Chdir(t.TempDir())
	const task = `{states: [yaw], controls: [u], cost: {running: u^2}, %s
constraints: [{delta: 0.1, avoid: [box: {yaw: [-20, 20]}], reach: [box: {yaw: [-165, -150]}]}]}`
	writeFiles(t, map[string]string{
		"log.csv": headingText(), "plain.yaml": fmt.Sprintf(task, ""),
		"radians.yaml": fmt.Sprintf(task, "angles: [yaw],"),
	})
	// The best steady plan turns by 25 + 1.28·0.5·√12 degrees, and costs 2.47.
	assert.InDelta(t, 2.7, succeed[policy.Mixed](t, "solve --data log.csv --problem plain.yaml").Cost, 0.23)
	out := execute(t, "solve --data log.csv --problem radians.yaml")
	assert.Equal(t, 1, out.status)
	assert.Contains(t, out.stderr, "`degrees`")
}

func TestShiftedRowsAreNamedWithTheKeyThatMendsThem(t *testing.T) {
	t.Chdir(t.TempDir())
	var log strings.Builder
	log.WriteString("run,step,x,u\n")
	r := rng.New(1, "shifted")
	for run := range 300 {
		x, u, pace := 0.0, 0.0, 0.5+r.Float64()
		for step := range 9 {
			fmt.Fprintf(&log, "%d,%d,%.4f,%.4f\n", run, step, x, u)
			u = pace + 0.3*r.NormFloat64()
			x += u + 0.1*r.NormFloat64()
		}
	}
	const task = "states: [x]\ncontrols: [u]\ncost: {running: u^2}\nconstraints: [{delta: 0.1, reach: [expr: x > 7]}]\n"
	const key = "columns: {controls: previous}"
	writeFiles(t, map[string]string{"log.csv": log.String(), "task.yaml": task, "mended.yaml": task + key})

	out := execute(t, "solve --data log.csv --problem task.yaml --json")
	assert.Equal(t, 3, out.status)
	var refusal planner.InfeasibleError
	require.NoError(t, json.Unmarshal([]byte(out.stdout), &refusal))
	assert.Equal(t, planner.BadLog, refusal.Kind)
	assert.Contains(t, refusal.Cause, key)
	assert.Contains(t, execute(t, "inspect --data log.csv --problem task.yaml").stdout, "shifted by one row")

	total := 0.0
	for _, u := range succeed[policy.Mixed](t, "solve --data log.csv --problem mended.yaml").Mixture[0].U {
		total += u[0]
	}
	assert.InDelta(t, 7.6, total, 0.35)
}
