package policy_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/policy"
)

const file = `{"format": 1, "controls": ["ux", "=uy"], "estimator": "direct", "confidence": 0.99, "cost": 6.7,
 "mixture": [{"weight": 0.8, "candidate": 9007199254740993, "u": [[0.7, 0.3], [0.6, 0.2]]},
             {"weight": 0.2, "candidate": "lap 7", "u": [[0.9, 0.1], [0.9, 0.1]]},
             {"weight": 0, "candidate": null, "u": [[5, 5], [5, 5]]}],
 "constraints": [{"name": "task", "delta": 0.05, "risk": 0.038, "risk_bound": null}]}`

func read(t *testing.T) *policy.Mixed {
	m, err := policy.Read(strings.NewReader("\ufeff" + file))
	require.NoError(t, err)
	return m
}

func TestRoundTripKeepsCandidatesAndNulls(t *testing.T) {
	m := read(t)
	assert.Equal(t, []any{int64(9007199254740993), "lap 7", nil},
		[]any{m.Mixture[0].Candidate, m.Mixture[1].Candidate, m.Mixture[2].Candidate})
	var written bytes.Buffer
	require.NoError(t, m.Write(&written))
	assert.Contains(t, written.String(), `"risk_bound": null`)
	again, err := policy.Read(&written)
	require.NoError(t, err)
	assert.Equal(t, m, again)
}

func TestDrawsFollowTheWeights(t *testing.T) {
	m, r, first := read(t), rand.New(rand.NewPCG(1, 2)), 0
	for range 100_000 {
		if m.Sample(r)[0][0] == 0.7 {
			first++
		}
	}
	assert.InDelta(t, 80_000, first, 500)
	assert.Equal(t, 1, m.Pick(1), "rounding must not select an entry of weight 0")
}

func TestBrokenFilesAreRefused(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{`"format": 1`, `"format": 3`, "format 1 and 2"},
		{"0.8", `"0.8"`, `weight" holds the JSON string`},
		{"0.8", "0.7", "add up to"},
		{"[0.6, 0.2]", "[0.6]", "mixture[0]: u[1]"},
		{"[0.6, 0.2]", "[0.6, null]", "mixture[0]: u[1]"},
		{"[[5, 5], [5, 5]]", "[[5, 5]]", "mixture[2]: u has 1 rows"},
		{`"lap 7",`, `"lap 7"`, "line 3"},
	} {
		_, err := policy.Read(strings.NewReader(strings.Replace(file, c.from, c.to, 1)))
		assert.ErrorContains(t, err, c.want)
	}
}

func TestCSVKeepsNamesAsText(t *testing.T) {
	var table strings.Builder
	require.NoError(t, read(t).WriteCSV(&table))
	const want = "run,step,weight,ux,'=uy\n0,0,0.8,0.7,0.3\n0,1,0.8,0.6,0.2\n1,0,0.2,"
	assert.True(t, strings.HasPrefix(table.String(), want), table.String())
}

func ExampleMixed_Sample() {
	m, err := policy.Read(strings.NewReader(`{"format": 1, "controls": ["force"], "mixture": [
		{"weight": 0.9, "u": [[1], [0.5]]},
		{"weight": 0.1, "u": [[2], [0]]}]}`))
	if err != nil {
		panic(err)
	}
	for t, u := range m.Sample(rand.New(rand.NewPCG(1, 2))) {
		fmt.Println("step", t, "force", u[0])
	}
	// Output:
	// step 0 force 1
	// step 1 force 0.5
}
