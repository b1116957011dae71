package dataset

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

func heating() *problem.Problem {
	return &problem.Problem{States: []string{"room"}, Controls: []string{"heat"},
		Exogenous: []string{"price", "outside"}}
}

func TestSignalsGroupsAndOrderSurviveEveryFormat(t *testing.T) {
	p := heating()
	p.Columns.Group = "day"
	path := saved(t, "log.csv", "run,time,day,room,outside,heat\na,900,tue,20,4,1\na,910,tue,21,,\n"+
		"b,100,mon,18,7,0\nb,110,mon,17,6,\n")
	want, _, err := read(t, path, SchemaOf(p))
	require.NoError(t, err)
	assert.Equal(t, "[outside] [4 7 4 6] [tue mon] [900 100]",
		fmt.Sprint(want.ExogenousNames, want.W, want.Groups, want.Order))
	want.Cut = []bool{false, true}
	for format := ArrowFile; format <= TSV; format++ {
		got, _, err := read(t, saved(t, "log", encoded(t, want, format)), SchemaOf(heating()))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestRunsWithoutADateAreOrderedByNameOrElseByTheFile(t *testing.T) {
	for names, want := range map[string][]float64{"r10 r9 r100": {1, 2, 0}, "kim al jo": {1, 2, 0}, "3 1 2": nil} {
		text := "run,time,px,vx,ux\n"
		for i, name := range strings.Fields(names) {
			text += fmt.Sprintf("%s,0.00%d,0,0,0\n%[1]s,1,0,0,\n", name, i)
		}
		got, _, err := read(t, saved(t, "log.csv", text), cart)
		require.NoError(t, err)
		assert.Equal(t, want, got.Order, names)
	}
}

// recording has px = time at each of the times, and leaves px empty at the lost ones.
func recording(t *testing.T, times []int, lost ...int) string {
	text := "time,px,vx,ux\n"
	for _, time := range times {
		text += fmt.Sprintf("%d,%[1]d,0,1\n", time)
	}
	for _, time := range lost {
		text = strings.Replace(text, fmt.Sprintf("\n%d,%[1]d,", time), fmt.Sprintf("\n%d,,", time), 1)
	}
	return saved(t, "log.csv", text)
}

func TestARecordingIsSplitAtOutagesAndNeverFilled(t *testing.T) {
	path, s := recording(t, []int{0, 1, 2, 3, 50, 51, 52, 53, 54, 55, 56, 57, 58}, 52, 53, 54, 55), cart
	for _, step := range []float64{0, 1} {
		s.Horizon, s.Resample.Size = 2, step
		got, notes, err := read(t, path, s)
		require.NoError(t, err)
		assert.Equal(t, "[0 0#2 0#3] [3 1 2] [true true true] [0 50 56]",
			fmt.Sprint(got.IDs, got.Lengths, got.Cut, got.Order))
		assert.Equal(t, []float64{1, 51, 57}, got.State(1, 0))
		assert.Regexp(t, "split at 2 outages, first at .*line 6.* left out 4 rows", fmt.Sprint(notes))
		assert.NotContains(t, fmt.Sprint(notes), "count against the risk")

		var out bytes.Buffer
		must(opened(t, path).Convert(t.Context(), &out, Parquet, s, ""))
		s.Resample.Size = 0
		again, _, err := read(t, saved(t, "log", out.Bytes()), s)
		require.NoError(t, err)
		assert.Equal(t, fmt.Sprint(got), fmt.Sprint(again))
	}
	for _, s.Horizon = range []int{0, 8} {
		_, _, err := read(t, path, s)
		assert.ErrorContains(t, err, `line 6: column "time" has a gap`, "one attempt at a task must be whole")
	}
	s.Horizon = 2
	_, _, err := read(t, recording(t, []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29}), s)
	assert.ErrorContains(t, err, "is uneven", "another rate is no outage")
}

func TestReadingsThatNeverComeBackAreNotExcused(t *testing.T) {
	s := cart
	s.Horizon = 2
	got, _, err := read(t, recording(t, []int{0, 1, 2, 3, 4}, 3, 4), s)
	require.NoError(t, err)
	assert.Equal(t, 2, got.Steps)
	assert.False(t, got.IsCut(0))
}

func TestAFewLongRunsDoNotPadAllOthers(t *testing.T) {
	set, s := randomRuns(100, 2000), cart
	for run := 1; run < set.Len(); run++ {
		set.End(run, 2)
	}
	log := opened(t, saved(t, "log", encoded(t, set, ArrowFile)))
	log.blockValues, s.Horizon = 1<<16, 2
	got, _, err := log.Runs(t.Context(), s)
	require.NoError(t, err)
	assert.Less(t, len(got.X), len(set.X)/10)
	var controls []float64
	for run := 0; got.IsCut(run); run++ {
		controls = append(controls, series(got, 2, run)[:got.Length(run)]...)
	}
	assert.Equal(t, series(set, 2, 0), controls)
}

func TestForecastsAndHistories(t *testing.T) {
	p := heating()
	p.Horizon, p.Columns.Run = 24, "batch"
	show := func(set *trajectory.Set, _ []string, err error) string {
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint(set.Steps, set.ExogenousNames, set.X, set.W, set.U)
	}
	for text, want := range map[string]string{
		"price\n1\n2\n3\n": "2 [price] [] [1 2 3] []",
		"run,step,price\n0,0,1\n0,1,2\n1,1,4\n1,0,3\n": "1 [price] [] [1 3 2 4] []",
		"Scenario,price\na,1\na,2\nb,3\nb,4\n":         "1 [price] [] [1 3 2 4] []",
		"run,price\n0,1\n0,2\n1,4\n":                   "scenarios differ in length",
		"cost\n1\n2\n":                                 `column "price" is missing`,
	} {
		assert.Contains(t, show(opened(t, saved(t, "forecast.csv", text)).Forecast(t.Context(), p)), want)
	}
	for text, want := range map[string]string{
		"room\n20\n":                                "0 [] [20] [] []",
		"room,heat,outside\n20,1,4\n21,,5\n":        "1 [outside] [20 21] [4 5] [1]",
		"step,room,heat\n0,20,1\n1,21,1\n2,,\n":     "begin the history after it",
		"run,room,heat\n0,20,1\n0,21,\n1,3,1\n":     "it holds 2 runs",
		"step,room,outside\n0,20,1\n1,21,1\n2,2,\n": `column "heat" is missing`,
	} {
		assert.Contains(t, show(opened(t, saved(t, "history.csv", text)).History(t.Context(), p)), want)
	}
	p.Resample.Size = 2
	history, _, err := opened(t, saved(t, "history.csv",
		"time,room,heat\n0,0,0\n1,1,0\n2,2,0\n3,3,\n")).History(t.Context(), p)
	require.NoError(t, err)
	assert.Equal(t, []float64{1, 3}, history.X, "it ends at the latest row")
	assert.False(t, math.IsNaN(history.U[0]))
}

func TestASignalThatAForecastLacksIsNoted(t *testing.T) {
	_, notes, err := opened(t, saved(t, "f.csv", "price,outdoor\n1,5\n2,6\n")).Forecast(t.Context(), heating())
	require.NoError(t, err)
	assert.Contains(t, fmt.Sprint(notes), `f.csv has no column "outside";`)
}

func TestClocksOfAHistoryAndAForecastMustFitTheLog(t *testing.T) {
	dated := func(name, times string) *Log {
		if times == "" {
			return nil
		}
		text := "time,room,heat,price,outside\n"
		for time := range strings.FieldsSeq(times) {
			text += "2024-01-13 " + time + ":00,20,1,1,5\n"
		}
		return opened(t, saved(t, name, text))
	}
	const hourly = "01:00 02:00 03:00"
	for _, c := range []struct{ log, history, forecast, want string }{
		{hourly, "08:00 09:00", "09:00 10:00", `^\[\] <nil>$`},
		{hourly, "09:10", "09:00 10:00", `^\[\] <nil>$`},
		{hourly, "", "09:00 09:15", "forecast: its rows lie 900s apart, .*log 3600s; .*`resample: 3600s`"},
		{hourly, "08:45 09:00", "", "history: its rows lie 900s apart"},
		{"", "08:00 09:00", "09:00 09:15", "forecast: its rows lie 900s apart"},
		{"", "08:00 09:00", "10:00 11:00", "begins at 2024-01-13 10:00:00 and .* ends at 2024-01-13 09:00:00.* <nil>"},
	} {
		log, history, forecast := dated("log", c.log), dated("history", c.history), dated("forecast", c.forecast)
		assert.Regexp(t, c.want, fmt.Sprint(CheckTiming(t.Context(), heating(), log, history, forecast)))
	}
	p, quarters := heating(), dated("forecast", "09:00 09:15 09:30 09:45 10:00")
	p.Resample = problem.TimeStep{Size: 3600, Unit: "s"}
	_, err := CheckTiming(t.Context(), p, dated("log", hourly), nil, quarters)
	assert.NoError(t, err, "the cure works")
}
