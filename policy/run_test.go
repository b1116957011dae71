package policy_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/policy"
)

// integrator returns an ongoing policy with u = Σ x² + the price of the next step, which is outside where x > 5.
func integrator() *policy.Mixed {
	l := &policy.Law{States: 1, Exogenous: 1, Preview: 1, Next: make([]policy.Register, 1)}
	at := l.Layout()
	l.Next[0] = l.Emit(policy.OpDot, at.States, at.States, l.Constant(1), at.Memory)
	l.Controls = []policy.Register{l.Emit(policy.OpAdd, l.Next[0], at.Exogenous+1)}
	l.Outside = l.Emit(policy.OpLess, l.Constant(5), at.States)
	return &policy.Mixed{
		States: []string{"x"}, Controls: []string{"u"}, Exogenous: []string{"price"}, Preview: 1,
		Steps: 2, Ongoing: true, Limits: [][2]float64{{-10, 30}}, Mixture: []policy.Entry{{Weight: 1, Law: l}},
	}
}

// enveloped returns a sequence of two steps, rated for y within [0, 1] and then [2, 3].
func enveloped() *policy.Mixed {
	return &policy.Mixed{States: []string{"x", "y"}, Controls: []string{"u"}, Mixture: []policy.Entry{{
		Weight: 1, U: policy.Sequence{{7}, {8}}, Envelope: [][][2]float64{{{-9, 9}, {0, 1}}, {{-9, 9}, {2, 3}}},
	}}}
}

func start(m *policy.Mixed) *policy.Run { return m.Start(rand.New(rand.NewPCG(1, 2))) }

func TestALawStaysFiniteAndWithinItsLimits(t *testing.T) {
	run := start(integrator())
	for i, step := range []struct {
		x, u    float64
		outside bool
	}{
		{-1e200, 10, true}, // it overflows, so the middle of the limits
		{2, 4.5, false},    // and the sum is unharmed
		{-1e200, 4.5, true},
		{1, 5.5, false},
		{6, 30, true},
	} {
		u, err := run.Act([]float64{step.x}, 99, 0.5)
		require.NoError(t, err)
		assert.Equal(t, []any{step.u, step.outside}, []any{u[0], run.Outside()}, "step %d", i)
	}
}

func TestASequenceIsOutsideBeyondItsEnvelope(t *testing.T) {
	for y, outside := range map[float64][2]bool{1: {false, true}, 2.5: {true, false}, -1: {true, true}} {
		run := start(enveloped())
		for step := range 2 {
			u, err := run.Act([]float64{0, y})
			require.NoError(t, err)
			assert.Equal(t, []any{float64(7 + step), outside[step]}, []any{u[0], run.Outside()}, "y = %v", y)
		}
		_, err := run.Act([]float64{0, y})
		assert.ErrorContains(t, err, "ends after 2 steps")
	}
}

func TestBadInputIsRefusedAndCostsNoStep(t *testing.T) {
	run := start(integrator())
	for _, c := range []struct{ state, exogenous []float64 }{
		{[]float64{math.NaN()}, []float64{0, 0}},
		{[]float64{1, 1}, []float64{0, 0}},
		{nil, []float64{0, 0}},
		{[]float64{1}, []float64{0}},
		{[]float64{1}, []float64{0, math.Inf(1)}},
	} {
		_, err := run.Act(c.state, c.exogenous...)
		assert.ErrorContains(t, err, "must be", c)
	}
	u, err := run.Act([]float64{3}, 0, 0)
	require.NoError(t, err)
	assert.Equal(t, []float64{9}, u)

	_, err = start(&policy.Mixed{}).Act(nil)
	assert.ErrorContains(t, err, `"controls"`)
}

func TestAStepAllocatesNothing(t *testing.T) {
	run := start(integrator())
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		if _, err := run.Act([]float64{0.1}, 1, 2); err != nil {
			t.Fatal(err)
		}
	}))
}

func written(t *testing.T, m *policy.Mixed) string {
	var file bytes.Buffer
	require.NoError(t, m.Write(&file))
	return file.String()
}

func TestTheChecksumCoversValuesAndNotTheirLayout(t *testing.T) {
	closed, open := written(t, integrator()), written(t, enveloped())
	assert.Contains(t, closed, `"format": 2`)
	assert.NotContains(t, closed, `"u":`)
	assert.Contains(t, open, `"format": 1`)

	var fields map[string]any
	require.NoError(t, json.Unmarshal([]byte(strings.Replace(closed, `"cost": 0`, `"cost": -0.0`, 1)), &fields))
	fields["approved by"] = "the night shift"
	resaved, err := json.Marshal(fields)
	require.NoError(t, err)
	m, err := policy.Read(bytes.NewReader(resaved))
	require.NoError(t, err)
	assert.Equal(t, integrator().Mixture, m.Mixture)

	for _, c := range []struct{ file, from, to, want string }{
		{closed, "30", "31", "solve again"},
		{closed, `"outside": `, `"outside": 1`, "solve again"},
		{closed, `"checksum"`, `"lost"`, "solve again"},
		{open, " 8\n", " 9\n", "delete that field"},
		{open, `"format": 1`, `"format": 2`, `"format" is 2`},
	} {
		_, err := policy.Read(strings.NewReader(strings.Replace(c.file, c.from, c.to, 1)))
		assert.ErrorContains(t, err, c.want, c.to)
	}
}

func TestALawThatCannotRunIsRefused(t *testing.T) {
	for want, spoil := range map[string]func(m *policy.Mixed, l *policy.Law){
		"no value yet":     func(_ *policy.Mixed, l *policy.Law) { l.Code[0].Args[0] = l.Layout().Results },
		"instruction 1 re": func(_ *policy.Mixed, l *policy.Law) { l.Code[1].Args[0] = -3 },
		"no operation 200": func(_ *policy.Mixed, l *policy.Law) { l.Code[1].Op = 200 },
		"of 3 arguments":   func(_ *policy.Mixed, l *policy.Law) { l.Code[0].Args = l.Code[0].Args[:3] },
		"an output":        func(_ *policy.Mixed, l *policy.Law) { l.Next[0] = 99 },
		"rows of 2":        func(_ *policy.Mixed, l *policy.Law) { l.Row, l.Table = 2, []float64{1, 2, 3} },
		"each of 3 steps":  func(m *policy.Mixed, l *policy.Law) { m.Steps, l.Row, l.Table = 3, 1, []float64{1, 2} },
		"has 1 states":     func(m *policy.Mixed, _ *policy.Law) { m.States = nil },
		"1 steps ahead":    func(m *policy.Mixed, _ *policy.Law) { m.Preview = 2 },
		`"horizon"`:        func(m *policy.Mixed, _ *policy.Law) { m.Steps = 0 },
		`"limits"`:         func(m *policy.Mixed, _ *policy.Law) { m.Limits[0][0] = 31 },
		"either all":       func(m *policy.Mixed, _ *policy.Law) { m.Mixture = append(m.Mixture, policy.Entry{}) },
	} {
		m := integrator()
		spoil(m, m.Mixture[0].Law)
		assert.ErrorContains(t, m.Validate(), want)
	}
}

func ExampleMixed_Start() {
	m, err := policy.Read(strings.NewReader(`{"format": 1, "states": ["x"], "controls": ["force"], "mixture": [
		{"weight": 1, "u": [[1], [0.5]], "envelope": [[[-0.1, 0.1]], [[0.8, 1.2]]]}]}`))
	if err != nil {
		panic(err)
	}
	run := m.Start(rand.New(rand.NewPCG(1, 2)))
	for _, x := range []float64{0, 3} {
		u, err := run.Act([]float64{x})
		fmt.Println(u, run.Outside(), err)
	}
	// Output:
	// [1] false <nil>
	// [0.5] true <nil>
}
