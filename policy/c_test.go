package policy_test

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/policy"
)

// driver reads a draw, and then the inputs of each step. It prints each step's status and controls.
const driver = `
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define PLANNER_HEADER
#include "policy.c"
int main(void) {
    double draw, in[PLANNER_STATES + PLANNER_EXOGENOUS * (PLANNER_PREVIEW + 1)], u[PLANNER_CONTROLS] = {0};
    void *run = memset(malloc(planner_size()), 0x55, planner_size());
    if (scanf("%lf", &draw) != 1) return 1;
    for (planner_reset(run, draw);;) {
        for (size_t i = 0; i < sizeof in / sizeof in[0]; i++) if (scanf("%lf", in + i) != 1) return 0;
        printf("%d", planner_act(run, in, in + PLANNER_STATES, u));
        for (int k = 0; k < PLANNER_CONTROLS; k++) printf(" %.17g", u[k]);
        puts("");
    }
}`

// compile runs a C compiler, with every warning an error, in a folder that holds the policy and the driver.
func compile(t testing.TB, m *policy.Mixed, driver, compiler string, args ...string) (folder string) {
	if _, err := exec.LookPath(compiler); err != nil {
		t.Skip("needs " + compiler)
	}
	var source strings.Builder
	require.NoError(t, m.WriteC(&source))
	folder = t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "policy.c"), []byte(source.String()), 0o666))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "driver.c"), []byte(driver), 0o666))
	cmd := exec.Command(compiler, append(strings.Fields("-std=c99 -Wall -Wextra -pedantic -Werror -O2"), args...)...)
	cmd.Dir = folder
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
	return folder
}

// numbers prints lists of numbers without their brackets.
func numbers(lists any) string {
	return strings.NewReplacer("[", "", "]", "").Replace(fmt.Sprint(lists))
}

// sameInC feeds steps, each the states and then the exogenous signals, to Go and to C, after each of some draws.
func sameInC(t *testing.T, m *policy.Mixed, draws []float64, steps [][]float64) {
	folder := compile(t, m, driver, "cc", "-o", "driver", "driver.c", "policy.c", "-lm")
	runner, err := m.NewRunner()
	require.NoError(t, err)
	for _, draw := range draws {
		cmd := exec.Command(filepath.Join(folder, "driver"))
		cmd.Stdin = strings.NewReader(fmt.Sprintln(draw, numbers(steps)))
		out, err := cmd.Output()
		require.NoError(t, err)
		lines := strings.Split(strings.TrimSpace(string(out)), "\n")
		require.Len(t, lines, len(steps))
		run := runner.Start(draw)
		for i, in := range steps {
			printed := strings.Fields(lines[i])
			u, err := run.Act(in[:len(m.States)], in[len(m.States):]...)
			if err != nil {
				ended := strings.Contains(err.Error(), "ends")
				assert.Equal(t, map[bool]string{true: "-2", false: "-1"}[ended], printed[0])
				continue
			}
			assert.Equal(t, map[bool]string{true: "1", false: "0"}[run.Outside()], printed[0], "at %v", in)
			for k, want := range u {
				got, err := strconv.ParseFloat(printed[1+k], 64)
				require.NoError(t, err)
				assert.InDelta(t, want, got, 1e-13*(1+math.Abs(want)), "%s at %v", m.Controls[k], in)
			}
		}
	}
}

// everyOperation returns a policy with a control for each operation, on the states a, b and c, and on √b.
func everyOperation() *policy.Mixed {
	l := &policy.Law{States: 3, Row: 1, Table: []float64{-0.1, math.Inf(1), 5e-324}}
	a, b, c := l.Layout().States, l.Layout().States+1, l.Layout().States+2
	root := l.Emit(policy.OpSqrt, b) // NaN for some
	l.Emit(policy.OpExp, a)          // which nothing reads
	l.Outside = l.Emit(policy.OpLess, l.Layout().Row, l.Emit(policy.OpNeg, l.Constant(-2)))
	l.Controls = []policy.Register{l.Emit(policy.OpDiv, l.Constant(1), l.Constant(2)), l.Layout().Row}
	for op := range policy.OpFiniteOr + 1 {
		for _, args := range [][]policy.Register{{a, b}, {root, a}, {a, root}, {a, l.Constant(math.NaN())}} {
			switch {
			case op == policy.OpDot:
				args = append(args, c, c, a, a, b, c, policy.StepRegister, b)
			case op == policy.OpSelect:
				args = append(args, c)
			case op >= policy.OpNeg && op <= policy.OpCos:
				args = args[:1]
			}
			l.Controls = append(l.Controls, l.Emit(op, args...))
		}
	}
	m := &policy.Mixed{States: []string{"a */ x", "/* b??/", "c\n@LAWS@ °"}, Ongoing: true}
	m.Mixture = []policy.Entry{{Weight: 1, Law: l}}
	for k := range l.Controls {
		m.Controls = append(m.Controls, fmt.Sprint("u", k))
	}
	return m
}

func TestCAgreesWithGoOnEveryOperation(t *testing.T) {
	values := []float64{-2.5, -1, 0, 0.5, 1.5, 3, 1e308}
	var steps [][]float64
	for _, a := range values {
		for _, b := range values {
			steps = append(steps, []float64{a, b, 0.7})
		}
	}
	sameInC(t, everyOperation(), []float64{0}, steps)
}

func TestCAgreesWithGoOnMemoryAndBadInput(t *testing.T) {
	sameInC(t, integrator(), []float64{0.5}, [][]float64{
		{1e200, 0, 1}, {2, 9, 1}, {math.NaN(), 0, 0}, {1, 0, math.Inf(1)}, {-1e200, 0, 0}, {1, 0, -3}, {7, 0, 0},
	})
}

func TestCAgreesWithGoOnAMixtureOfSequences(t *testing.T) {
	m := enveloped()
	m.Mixture[0].Weight = 0.25
	m.Mixture = append(m.Mixture,
		policy.Entry{U: policy.Sequence{{1}, {2}}}, policy.Entry{Weight: 0.75, U: policy.Sequence{{3}, {4}}})
	sameInC(t, m, []float64{0, 0.2499, 0.25, 1}, [][]float64{{0, 0.5}, {0, 4}, {0, 0}})
}

func TestCBuildsForAMicrocontroller(t *testing.T) {
	for _, m := range []*policy.Mixed{everyOperation(), integrator(), read(t)} {
		compile(t, m, driver, "arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb", "-c", "policy.c")
	}
}
