package dataset

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/problem"
)

// readText reads a table whose lines are separated by bars.
func readText(t *testing.T, s Schema, text string) (values, notes string) {
	return readFiles(t, s, map[string]string{"log": strings.ReplaceAll(text, "|", "\n") + "\n"})
}

func TestLayoutsOfRows(t *testing.T) {
	for name, text := range map[string]string{
		"cells that start with #": "note,run,px,vx,ux|# ok,0,0,5,1|#,0,1,5,2|# a comment|,0,2,5,|#1,1,10,5,3|# 2 " +
			"b,1,11,5,4|x,1,12,5,",
		"past midnight": "run,time,px,vx,ux|0,00:01,2,5,|0,23:59,0,5,1|0,00:00,1,5,2|" +
			"1,12:00,10,5,3|1,12:01,11,5,4|1,12:02,12,5,",
		"midnight without runs": "time,px,vx,ux|23:59,0,5,1|00:00,1,5,2|00:01,2,5,|00:00,10,5,3|" +
			"00:01,11,5,4|00:02,12,5,",
		"flags": "px,vx,ux,terminals,timeouts|0,5,1,0,0|1,5,2,0,0|2,5,9,1,0|" +
			"10,5,3,0,0|11,5,4,0,0|12,5,9,0,1",
		"flags and next states": "px,vx,ux,next_px,next_vx,done|0,5,1,1,5,no|1,5,2,2,5,yes|" +
			"10,5,3,11,5,off|11,5,4,12,5,on",
		"a last state after the flag": "step,px,vx,ux,done|0,0,5,1,0|1,1,5,2,1|2,2,5,0,1|0,10,5,3,0|" +
			"1,11,5,4,1|2,12,5,,0",
		"padding after the flag": "px,vx,ux,done|0,5,1,0|1,5,2,0|2,5,9,1|,,,0|10,5,3,0|11,5,4,0|12,5,9,1|,,,1",
		"padding": "run,step,px,vx,ux|0,0,0,5,1|0,1,1,5,2|0,2,2,5,|0,3,,,|0,,,,|" +
			"1,0,10,5,3|1,1,11,5,4|1,2,12,5,|,,NaN,unavailable,",
		"tags": "run,time,tag,value|0,0,px,0|0,1,px,1|0,2,px,2|0,0,vx,5|0,1,vx,5|0,2,vx,5|0,0,ux,1|" +
			"0,1,ux,2|0,1,mode,auto|" +
			"1,0,px,10|1,0,vx,5|1,0,ux,3|1,1,px,11|1,1,vx,5|1,1,ux,4|1,2,px,12|1,2,vx,5",
		"JSON lines": `{"run":"a","px":0,"vx":5,"ux":1}|{"vx":5,"px":1,"run":"a","ux":2}||` +
			`{"run":"a","px":2,"vx":5.0,"ux":NaN}|{"run":"b","px":1e1,"vx":"5","ux":3}|` +
			`{"run":"b","px":11,"vx":5,"ux":4,"x":{"y":[1]}}|{"run":"b","px":12,"vx":5}`,
	} {
		values, _ := readText(t, cart, text)
		assert.Equal(t, twoRuns, values, name)
	}
}

func TestKeysThatSayHowRowsWereLogged(t *testing.T) {
	s := cart
	s.Columns.Controls = problem.PreviousControls
	values, _ := readText(t, s, "run,px,vx,ux|0,0,5,|0,1,5,1|0,2,5,2|1,10,5,0|1,11,5,3|1,12,5,4")
	assert.Equal(t, twoRuns, values)

	s.Columns = problem.Columns{Done: []string{"end"}}
	values, notes := readText(t, s, "run,px,vx,ux,end|7,0,5,1,0|7,1,5,2,0|7,2,5,,1|7,2,5,,1|7,10,5,3,0|"+
		"7,11,5,4,0|7,12,5,,0")
	assert.Equal(t, twoRuns, values)
	assert.Contains(t, notes, "padding after the ends of runs: 1 row")
}

func TestTheNewestRowMayComeFirst(t *testing.T) {
	values, _ := readText(t, cart, "time,px,vx,ux|3,3,5,|2,2,5,3|1,1,5,2|0,0,5,1")
	assert.Equal(t, "[0 5 1 5 2 5 3 5] [1 2 3]", values)
}

func TestAStateIsNeverTheClock(t *testing.T) {
	for _, name := range []string{"T", "t", "time"} {
		s := Schema{States: []string{name}, Controls: []string{"u"}}
		log := opened(t, saved(t, "log.csv", name+",u\n30,1\n20,2\n25,\n"))
		got, _, err := log.Runs(t.Context(), s)
		require.NoError(t, err)
		assert.Equal(t, []float64{30, 20, 25}, got.X)
		assert.Nil(t, must(log.Inspect(t.Context(), s)).Time)
	}
}

func TestAClockIsCheckedBesideTheSteps(t *testing.T) {
	for want, time := range map[string]func(run, step int) float64{
		`column "time" pauses in run 2`:   func(run, step int) float64 { return float64(step + 30*min(run/2, step/7)) },
		"advances by 2 a step in run 2":   func(run, step int) float64 { return float64(step * (1 + run/2)) },
		"advances by 0.5 a step in run 2": func(run, step int) float64 { return float64(step) / float64(1+run/2) },
		"[0 0 0": func(_, step int) float64 {
			return float64(step) + 0.4*math.Sin(float64(step*step))
		},
		"[0 0 0 0 0": func(_,
			step int) float64 {
			return 20 + math.Sin(float64(step))*float64(1+9*(step/19))
		}, // no clock
		"[0 0 0 0": func(_, step int) float64 { return float64(step / 5) },
	} {
		text := "run,step,time,px,vx,ux"
		for row := range 60 {
			text += fmt.Sprintf("|%d,%d,%v,0,0,0", row/20, row%20, time(row/20, row%20))
		}
		values, _ := readText(t, cart, text)
		assert.Contains(t, values, want)
		s := cart
		s.Columns.Time = "step"
		values, _ = readText(t, s, text)
		assert.Contains(t, values, "[0 0 0")
	}
}

func TestResamplingMovesNoControlAndLosesNoStep(t *testing.T) {
	s := cart
	s.Resample = problem.TimeStep{Size: 500, Unit: "ms"}
	for _, text := range []string{
		"time,px,vx,ux|0,0,0,1|0.502,0,0,2|1.001,0,0,3|1.502,0,0,",
		"time_ms,px,vx,ux|2,0,0,1|500,0,0,2|1000,0,0,3|1500,0,0,",
		"time,px,vx,ux|0:00:00,0,0,7|0:00:00.1,0,0,1|0:00:00.6,0,0,2|0:00:00.9,0,0,3|0:00:01.5,0,0,",
	} {
		values, _ := readText(t, s, text)
		assert.Equal(t, "[0 0 0 0 0 0 0 0] [1 2 3]", values, text)
	}
}

func TestResamplingFillsNoLongGap(t *testing.T) {
	s := cart
	s.Resample.Size = 1
	const start = "time,px,vx,ux|0,0,0,1|1,0,0,1|2,0,0,1|3,0,0,1|4,0,0,1|"
	for text, want := range map[string]string{
		start + "9,0,0,": `column "time" has a gap`,
		start + "5,,0,1|6,,0,1|7,,0,1|8,,0,1|9,0,0,": `column "px" is empty or NaN in run 0 at step 5`,
		start + "5,0,0,|6,0,0,|7,0,0,|8,0,0,|9,0,0,": `column "ux" is empty or NaN in run 0 at step 5`,
		"time,px,vx,ux|0,0,0,1|10,0,0,1|20,0,0,":     "would make up most of its values",
	} {
		fault, _ := readText(t, s, text)
		assert.Contains(t, fault, want)
	}
}

func TestDegreesAreNeverReadAsRadians(t *testing.T) {
	s, text := cart, "run,px,vx,ux|0,170,0,0|0,-175,0,|1,-178,0,0|1,179,0,"
	s.Angles = []string{"px"}
	for _, degrees := range []string{text, "px,vx,ux|90,0,0|91,0,"} {
		fault, _ := readText(t, s, degrees)
		assert.Contains(t, fault, "list it under `degrees`")
	}
	values, _ := readText(t, s, "px,vx,ux|0,0,0|3,0,0|6,0,0|9,0,0|12,0,")
	assert.Contains(t, values, "9 0 12 0]", "radians may go on turning")
	s.Degrees, s.Start = s.Angles, map[string]float64{"px": 180}
	values, _ = readText(t, s, text)
	assert.Equal(t, "[170 182 0 0 185 179 0 0] [0 0]", values)

	roles := must(opened(t, saved(t, "log.csv", strings.ReplaceAll(text, "|", "\n"))).Inspect(t.Context(),
		Schema{})).Columns
	assert.True(t, roles[0].Degrees)
}

func TestAStateThatWrapsAroundZeroIsDeclaredAnAngle(t *testing.T) {
	for text, want := range map[string]string{
		"170,0,0|178,0,0|-175,0,": "[] [px] true", "3,0,0|3.1,0,0|-3.1,0,": "[px] [] true",
		"350,0,0|358,0,0|5,0,": "[] [] false", "-175,0,0|0,0,0|178,0,": "[] [] false",
	} {
		p := &problem.Problem{States: cart.States, Controls: cart.Controls}
		runs, _, err := read(t, saved(t, "log.csv", strings.ReplaceAll("px,vx,ux|"+text, "|", "\n")), cart)
		require.NoError(t, err)
		declared, notes := DeclareAngles(p, runs)
		assert.Equal(t, want, fmt.Sprint(p.Angles, p.Degrees, declared))
		assert.Equal(t, text[0] != '-', len(notes) == 1)
	}
}

func TestAQuaternionKeepsOneSign(t *testing.T) {
	s := Schema{States: []string{"z", "w", "i", "j", "k"}, Controls: []string{"u"}}
	const want = "run,z,w,i,j,k,u|0,0,1,0,0,0,1|0,0,0.8,0,0,0.6,|1,0,0.8,0,0,0.6,1|1,0,0.6,0,0,0.8,|" +
		"2,0,1,0,0,0,1|2,0,1,0,0,0,"
	clean, _ := readText(t, s, want)
	flipped := strings.NewReplacer("0,0,0.8,0,0,0.6", "0,0,-0.8,-0,-0,-0.6", "1,0,0.8,0,0,0.6",
		"1,0,-0.8,-0,-0,-0.6").Replace(want)
	values, notes := readText(t, s, flipped)
	assert.Equal(t, clean, values)
	assert.Contains(t, notes, `"w", "i", "j", "k" are a quaternion`)
}

func TestAColumnWithTwoRolesIsShiftedInOnlyOne(t *testing.T) {
	s := Schema{States: []string{"ux"}, Controls: []string{"ux"}}
	s.Columns.Controls = problem.PreviousControls
	values, _ := readText(t, s, "step,ux|0,1|1,2|2,3")
	assert.Equal(t, "[1 2 3] [2 3]", values)
}
