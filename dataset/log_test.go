package dataset

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/planner/dataset/internal/seq"
	"example.com/planner/internal/rng"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

func Example() {
	file, _ := os.CreateTemp("", "*.csv")
	defer func() { _ = os.Remove(file.Name()) }()
	_, _ = file.WriteString("Run;Time;Level;Valve\nb;0;1,5;1\nb;2;2,5;\na;2;3;\na;0;1;0,5\n")

	log, _ := Open(context.Background(), file.Name())
	runs, _, err := log.Runs(context.Background(), Schema{States: []string{"level"}, Controls: []string{"valve"}})
	fmt.Println(runs.IDs, runs.State(1, 0), runs.Control(0, 0), err)
	// Output: [a b] [3 2.5] [0.5 1] <nil>
}

func TestEveryFormatRoundTrips(t *testing.T) {
	path := saved(t, "log", "")
	rapid.Check(t, func(rt *rapid.T) {
		set := randomRuns(rapid.IntRange(1, 300).Draw(rt, "runs"), rapid.IntRange(1, 6).Draw(rt, "steps"))
		set.X[0] = rapid.Float64().Draw(rt, "value")
		if rapid.Bool().Draw(rt, "named") {
			prefix := rapid.SampledFrom([]string{"run ", "=1+", `é,"`, "a\nb;"}).Draw(rt, "prefix")
			for i := range set.IDs {
				set.IDs[i] = trajectory.TextID(fmt.Sprintf("%s%03d", prefix, i))
			}
		}
		if set.Len() > 1 && rapid.Bool().Draw(rt, "short") {
			set.End(1, set.Steps-1)
		}
		format := Format(rapid.IntRange(int(ArrowFile), int(TSV)).Draw(rt, "format"))
		var out bytes.Buffer
		require.NoError(rt, Write(t.Context(), &out, format, set, "horizon: 3"))
		require.NoError(rt, os.WriteFile(path, out.Bytes(), 0o644))
		log, schema := opened(t, path), cart
		schema.Horizon = set.Steps
		got, _, err := log.Runs(t.Context(), schema)
		require.NoError(rt, err)
		assert.Equal(rt, fmt.Sprint(set), fmt.Sprint(got)) // as text, so that NaN equals NaN
		assert.Equal(rt, format.EmbedsProblem(), string(log.Problem()) == "horizon: 3")
	})
}

func shuffledRows(text []byte) string {
	lines := slices.Collect(strings.Lines(string(text)))
	rows := lines[1:]
	rng.New(2, "shuffle").Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return strings.Join(lines, "")
}

func TestOrderOfRowsChangesNothing(t *testing.T) {
	set := randomRuns(500, 7)
	got, notes, err := read(t, saved(t, "log.csv", shuffledRows(encoded(t, set, CSV))), cart)
	require.NoError(t, err)
	assert.Equal(t, set, got)
	assert.Empty(t, notes)
}

const head = "run,step,px,vx,ux\n"

func TestFaultsNameThePlaceAndTheCure(t *testing.T) {
	for text, want := range map[string]string{
		"":   "it is empty",
		head: "it is empty",
		"run,step,px,vy,ux\n0,0,1,2,3\n0,1,1,2,\n": `column "vx" is missing; the nearest is`,
		"run,step,px,px,vx,ux\n0,0,1,1,2,3\n":      `column "px" appears 2 times`,
		head + "0,0,1,2,3\n\n0,1,NaN,2,\n":         `line 4: column "px" is empty or NaN in run 0 at step 1`,
		head + "0,0,1,2,\n0,1,1,2,3\n":             "set `columns: {controls: previous}`",
		head + "0,0,1,2,\n0,1,1,2,\n":              "at step 0; fill it in, or end the run before it",
		"run,T,px,vx,ux\n0,1,1,2,\n0,0,1,2,3\n":    "name one with `columns: {step: NAME}`",
		head + "0,0,1,2,inf\n0,1,1,2,\n":           `line 2: column "ux" is infinite`,
		head + "0,0,1,2,3\n0,1,1,oops,\n":          `line 3: column "vx" holds "oops"`,
		head + "0,0,1,2,3\n,1,1,2,\n":              `line 3: column "run" is empty`,
		head + "0,0,1,2,3\n0,0,1,2,3\n":            `line 3: column "step" repeats 0 in run 0`,
		head + "0,0,1,2,3\n0,1,1,2,3\n0,3,1,2,\n":  `line 4: column "step" has a gap`,
		head + "0,0,1,2,3\n0,1,1,2,3,4,5\n":        "line 3: the row has 7 cells",
		head + "0,0,1,2,3\n0,1,1,2,3\n0,2,1.2":     "cut short",
		head + "0,0,1,2,3\n1,0,1,2,3\n":            "every run has one row",
		head + "0,0,1,2,3\n0,1,1,2,3\n0,2,1,2,\n1,0,1,2,3\n1,1,1,2,\n": "run 1 has 1 step, run 0 has 2 " +
			"steps); set `horizon`",
		head + "0,0,1.5,2,3\n0,1,\"1,234\",2,\n":                                 "decimals or thousands",
		"run,time,px,vx,ux\n0,01/02/2024,1,2,3\n0,02/02/2024,1,2,\n":             "day and month could be swapped",
		head + "0,0,1,2,3\n0,1,1,2,\n1,0,1,2,3\n1,1,1,2,\n2,1,1,2,3\n2,2,1,2,\n": "gap at the start of run 2",
	} {
		path := saved(t, "log.csv", text)
		_, _, err := read(t, path, cart)
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, path)
	}
}

const unequal = head + "a,0,0,0,1\na,1,1,0,2\na,2,2,0,3\na,3,3,0,\nb,0,10,0,4\nb,1,11,0,\n"

func TestRunsComeWholeWhateverTheHorizon(t *testing.T) {
	s := cart
	s.Horizon = 2
	got, notes, err := read(t, saved(t, "log.csv", unequal), s)
	require.NoError(t, err)
	assert.Equal(t, []int{3, 1}, got.Lengths)
	assert.Equal(t, "[3 NaN] [2 NaN]", fmt.Sprint(got.State(3, 0), got.Control(1, 0)))
	require.Len(t, notes, 1)
	assert.Contains(t, notes[0], "1 of 2 runs are too short")
	s.Horizon = 4
	_, _, err = read(t, saved(t, "log.csv", unequal), s)
	assert.ErrorContains(t, err, "no run reaches the horizon")
}

func TestWholeRunsKeepEveryStep(t *testing.T) {
	s := cart
	s.Horizon = 1
	source, notes, err := opened(t, saved(t, "log.csv", unequal)).WholeRuns(t.Context(), s)
	require.NoError(t, err)
	got := source.(*trajectory.Set)
	assert.Equal(t, "[3 1] [1 4 2 NaN 3 NaN]", fmt.Sprint(got.Lengths, got.U))
	assert.Empty(t, notes)
}

func TestCandidatesHaveARowPerStep(t *testing.T) {
	set, s := randomRuns(5, 4), cart
	s.Horizon, s.Columns = 4, problem.Columns{Run: "episode"}
	for _, source := range []*trajectory.Set{set.Plans(), set} {
		got, notes, err := opened(t, saved(t, "plans.arrow", encoded(t, source, ArrowFile))).Plans(t.Context(), s)
		require.NoError(t, err)
		assert.Equal(t, set.U, got.U)
		assert.Empty(t, notes)
	}
	s.Horizon = 5
	_, _, err := opened(t, saved(t, "plans.csv", encoded(t, set.Plans(), CSV))).Plans(t.Context(), s)
	assert.ErrorContains(t, err, "a candidate needs a row for each")
}

func TestResamplingInterpolatesStatesAndHoldsControls(t *testing.T) {
	path := saved(t, "log.csv", "run,time,px,vx,ux\n0,10,0,0,1\n0,10.5,1,,2\n0,12,4,8,3\n0,13.25,6.5,13,\n")
	_, _, err := read(t, path, cart)
	require.ErrorContains(t, err, "set `resample")
	s := cart
	s.Resample.Size = 1
	got, notes, err := read(t, path, s)
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{0, 0, 2, 4, 4, 8, 6, 12}, got.X, 1e-12) // px = 2t and vx = 4t
	assert.Equal(t, []float64{1, 2, 3}, got.U)
	assert.Regexp(t, "0.5 to 1.5 apart.*1 missing value", fmt.Sprint(notes))
	s.Resample.Size = 1e-12
	_, _, err = read(t, path, s)
	assert.ErrorContains(t, err, "raise `resample`")
}

func TestAnglesAreUnwrappedOntoOneBranch(t *testing.T) {
	s := cart
	s.Angles, s.Start = []string{"px"}, map[string]float64{"px": 3}
	got, _, err := read(t, saved(t, "log.csv", head+"0,0,3.1,0,0\n0,1,-3.1,0,\n1,0,-3.1,0,0\n1,1,3,0,\n"), s)
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{3.1, 2*math.Pi - 3.1}, got.State(0, 0), 1e-12)
	assert.InDeltaSlice(t, []float64{2*math.Pi - 3.1, 3}, got.State(1, 0), 1e-12)
}

func TestStreamYieldsTheSameRunsInBoundedBlocks(t *testing.T) {
	set := randomRuns(30_000, 10)
	for _, format := range []Format{ArrowStream, Parquet, CSV} {
		log := opened(t, saved(t, "log", encoded(t, set, format)))
		log.blockValues = 1 << 16
		source, _, err := log.Source(t.Context(), cart)
		require.NoError(t, err)
		assert.Equal(t, set.Len(), source.(*Stream).Len())
		for range 2 {
			blocks, err := seq.Collect(source.Blocks(t.Context()))
			require.NoError(t, err)
			assert.Greater(t, len(blocks), 4)
			all := trajectory.Concat(blocks...)
			assert.True(t, slices.Equal(set.IDs, all.IDs) && slices.Equal(set.X, all.X) && slices.Equal(set.U, all.U))
		}
	}
}

func TestALargeLogMustKeepRunsTogether(t *testing.T) {
	set := randomRuns(15_000, 10)
	log := opened(t, saved(t, "log.csv", shuffledRows(encoded(t, set, CSV))))
	log.blockValues = 1 << 18
	source, _, err := log.Source(t.Context(), cart)
	require.NoError(t, err, "it still fits in memory")
	assert.True(t, slices.Equal(set.X, source.(*trajectory.Set).X))
	log.blockValues = 1 << 16
	_, _, err = log.Source(t.Context(), cart)
	assert.ErrorContains(t, err, "must keep each run's rows together")
}

func TestALargeLogIsInspectedAsASmallOneIs(t *testing.T) {
	set := randomRuns(15_000, 10)
	text, s := encoded(t, set, CSV), cart
	s.Horizon = 10
	want, err := opened(t, saved(t, "log.csv", text)).Inspect(t.Context(), Schema{})
	require.NoError(t, err)
	for name, text := range map[string]string{"in order": string(text), "shuffled": shuffledRows(text)} {
		log := opened(t, saved(t, "log.csv", text))
		log.blockValues = 1 << 18
		got, err := log.Inspect(t.Context(), Schema{})
		require.NoError(t, err)
		assert.Equal(t, want.Lengths, got.Lengths, name)
		for i, column := range want.Columns {
			assert.InDelta(t, column.Mean, got.Columns[i].Mean, 1e-9, name)
			assert.Equal(t, column.MissingAtEnd, got.Columns[i].MissingAtEnd, name)
		}
		sample, err := log.Sample(t.Context(), got, s)
		require.NoError(t, err)
		assert.Equal(t, name == "shuffled", sample.Len() == set.Len(), name)
		assert.Equal(t, set.State(10, 0)[:sample.Len()], sample.State(10, 0), name)
	}
}

func TestConvertKeepsWholeRuns(t *testing.T) {
	s := cart
	s.Horizon = 1
	for _, schema := range []Schema{s, {}} {
		var out strings.Builder
		done, err := opened(t, saved(t, "log.csv", shuffledRows([]byte(unequal)))).Convert(t.Context(), &out, CSV,
			schema, "")
		require.NoError(t, err)
		assert.Equal(t, unequal, out.String())
		assert.Equal(t, 6, done.Rows)
	}
}
