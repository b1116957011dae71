package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/policy"
)

func TestCertifyExitsWith3UntilTheRunsCertify(t *testing.T) {
	inPushFolder(t)
	succeed[any](t, "collect --system push.yaml --policy policy.json --runs 50 --out few.arrow")
	out := execute(t, "certify --policy policy.json --data few.arrow --json")
	assert.Equal(t, 3, out.status)
	assert.Contains(t, out.stdout, `"kind": "too_few_runs"`)

	succeed[any](t, "collect --system push.yaml --set noise=9 --policy policy.json --runs 50 --out rough.arrow")
	out = execute(t, "certify --policy policy.json --data rough.arrow")
	assert.Equal(t, 3, out.status)
	assert.Contains(t, out.stdout, "delta is BROKEN")
	assert.Contains(t, out.stdout, "Start: x = 0.")
}

func TestALawGoesThroughEveryCommand(t *testing.T) {
	t.Chdir(t.TempDir())
	l := &policy.Law{States: 2}
	x := l.Layout().States
	l.Controls = []policy.Register{l.Emit(policy.OpDot, l.Constant(-1), x, l.Constant(-2), x+1)}
	m := policy.Mixed{
		States: []string{"x1", "x2"}, Controls: []string{"u"}, Steps: 30, Limits: [][2]float64{{-1, 1}},
		Mixture: []policy.Entry{{Weight: 1, Law: l}},
		Problem: "{states: [x1, x2], controls: [u], start: {x2: 0}, " +
			"constraints: [{delta: 0.05, reach: [expr: abs(x1) < 1]}]}",
	}
	file, err := os.Create("law.json")
	require.NoError(t, err)
	require.NoError(t, m.Write(file))
	require.NoError(t, file.Close())

	type printed struct {
		Start     string
		Certified bool
	}
	const simulated = "x2 = 0; the other states drawn as in the simulator's logs"
	const collect = "collect --system integrator --policy law.json --runs 300 --out fresh.arrow"
	assert.Equal(t, simulated, succeed[printed](t, "evaluate --system integrator --policy law.json --trials 500").Start)
	assert.Equal(t, simulated, succeed[printed](t, collect).Start)
	assert.Equal(t, printed{"x2 = 0; the other states as in the fresh runs", true},
		succeed[printed](t, "certify --policy law.json --data fresh.arrow"))
	succeed[any](t, collect+" --steps 20")
	assert.Contains(t, execute(t, "certify --policy law.json --data fresh.arrow").stdout, "300 runs ended early")
	assert.Contains(t, execute(t, "draw --policy law.json").stderr, "planner act")

	succeed[any](t, "export --policy law.json --out law.c")
	source, err := os.ReadFile("law.c")
	require.NoError(t, err)
	assert.Contains(t, string(source), "int planner_act(")
	succeed[any](t, "export --policy law.json --out again.json")
	again, err := policy.Load("again.json")
	require.NoError(t, err)
	assert.Equal(t, m.Mixture, again.Mixture)
	assert.Equal(t, 2, execute(t, "export --policy law.json --out law.txt").status)
}

func TestActAnswersAtOnceAndEndsOnASignal(t *testing.T) {
	inPushFolder(t)
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self, "act", "--policy", "policy.json")
	cmd.Env = append(os.Environ(), "PLANNER_TEST_AS_COMMAND=1")
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())

	_, err = io.WriteString(in, `{"reset": true, "states": [[0]]}`+"\n")
	require.NoError(t, err)
	line, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	assert.Regexp(t, `^{"controls":\[\[[23]]],"outside":\[false]}`, line)

	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	assert.ErrorContains(t, cmd.Wait(), "exit status 130")
}
