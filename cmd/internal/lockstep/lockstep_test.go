package lockstep_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/cmd/internal/lockstep"
	"example.com/planner/policy"
)

// summing returns a policy of two steps, with u = Σ x + the second signal one step ahead.
// It is outside its support where x ≠ 0.
func summing() *policy.Mixed {
	l := &policy.Law{States: 1, Exogenous: 2, Preview: 1, Next: make([]policy.Register, 1)}
	at := l.Layout()
	l.Next[0], l.Outside = l.Emit(policy.OpAdd, at.Memory, at.States), at.States
	l.Controls = []policy.Register{l.Emit(policy.OpAdd, l.Next[0], at.Exogenous+3)}
	return &policy.Mixed{
		States: []string{"x"}, Controls: []string{"u"}, Exogenous: []string{"air", "price"}, Preview: 1, Steps: 2,
		Mixture: []policy.Entry{{Weight: 1, Law: l}},
	}
}

func serve(m *policy.Mixed, lines ...string) (string, error) {
	var out strings.Builder
	err := lockstep.Serve(m, rand.New(rand.NewPCG(1, 2)), strings.NewReader(strings.Join(lines, "\r\n")), &out)
	return out.String(), err
}

const twoRuns = `"states": [[1], [0]], "exogenous": [[[0, 0], [0, 10]], [[0, 0], [0, 20]]]}`

func TestEachRunKeepsItsMemoryUntilAReset(t *testing.T) {
	out, err := serve(summing(), "\ufeff{"+twoRuns, "", "{"+twoRuns, `{"reset": true, `+twoRuns)
	require.NoError(t, err)
	assert.Equal(t, `{"controls":[[11],[20]],"outside":[true,false]}
{"controls":[[12],[20]],"outside":[true,false]}
{"controls":[[11],[20]],"outside":[true,false]}
`, out)
}

func TestEachRunDrawsItsOwnEntry(t *testing.T) {
	m := &policy.Mixed{Controls: []string{"u"}, Mixture: []policy.Entry{
		{Weight: 0.7, U: policy.Sequence{{0}}}, {Weight: 0.3, U: policy.Sequence{{1}}},
	}}
	out, err := serve(m, `{"states": [[0]`+strings.Repeat(",[0]", 9999)+"]}")
	require.NoError(t, err)
	var reply struct{ Controls [][]float64 }
	require.NoError(t, json.Unmarshal([]byte(out), &reply))
	assert.Len(t, reply.Controls, 10_000)
	assert.InDelta(t, 3000, strings.Count(out, "[1]"), 150)
}

func TestAFaultyLineIsNamedAndNotAnswered(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"[[1]", "[[null]", "null is not a finite number"},
		{"[[1]", "[[1e999]", "1e999 is not a finite number"},
		{"[[1]", "[[NaN]", "of finite numbers"},
		{"[[1], [0]]", "[1, 0]", `the number in "states" is out of place`},
		{"[0]]", "[0, 0]]", "run 1: the state is [0 0]"},
		{`"states"`, `"state"`, `unknown field "state"`},
		{"[[0, 0], [0, 10]]", "[[0, 0, 0], [10]]", "exogenous[0][0]"},
		{"[[0, 0], [0, 10]]", "[[0, 0]]", "for 0 to 1 steps ahead"},
		{"[[0, 0], [0, 10]], ", "", `"exogenous" has 1 runs`},
		{twoRuns, `"states": [[1]]}`, "2 runs are under way"},
		{twoRuns, `"reset": true}`, `no "states"`},
		{"}", "} {}", "more follows"},
	} {
		out, err := serve(summing(), "{"+twoRuns, "{"+strings.Replace(twoRuns, c.from, c.to, 1))
		assert.ErrorContains(t, err, "line 2: ")
		assert.ErrorContains(t, err, c.want)
		assert.Equal(t, 1, strings.Count(out, "\n"))
	}
}
