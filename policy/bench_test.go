package policy_test

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/planner/policy"
)

var timed = flag.String("policy", "", "the policy file that BenchmarkStep times")

// timer takes so many steps from the state on its command line, and prints the nanoseconds of CPU time for each.
const timer = `
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#define PLANNER_HEADER
#include "policy.c"
int main(int argc, char **argv) {
    double x[PLANNER_STATES + 1] = {0}, w[PLANNER_EXOGENOUS * (PLANNER_PREVIEW + 1) + 1] = {0}, u[PLANNER_CONTROLS];
    for (int k = 2; k < argc; k++) x[k - 2] = atof(argv[k]);
    planner_run run;
    long steps = atol(argv[1]);
    clock_t began = clock();
    for (long i = 0; i < steps; i++) {
        if (i % PLANNER_HORIZON == 0) planner_reset(&run, 0);
        if (planner_act(&run, x, w, u) < 0) return 1;
    }
    printf("%g", (double)(clock() - began) / CLOCKS_PER_SEC * 1e9 / steps);
}`

// BenchmarkStep times whole runs of a policy's first entry, with the state held in the middle of its starts.
func BenchmarkStep(b *testing.B) {
	if *timed == "" {
		b.Skip("needs -policy FILE")
	}
	m, err := policy.Load(*timed)
	require.NoError(b, err)
	state, exogenous := make([]float64, len(m.States)), make([]float64, len(m.Exogenous)*(m.Preview+1))
	for k, span := range m.Starts {
		state[k] = (span[0] + span[1]) / 2
	}
	b.Run("Go", func(b *testing.B) {
		runner, err := m.NewRunner()
		require.NoError(b, err)
		var run *policy.Run
		for i := 0; b.Loop(); i++ {
			if i%m.Horizon() == 0 {
				run = runner.Start(0)
			}
			if _, err := run.Act(state, exogenous...); err != nil {
				b.Fatal(err)
			}
		}
	})
	program := filepath.Join(compile(b, m, timer, "cc", "driver.c", "policy.c", "-lm"), "a.out")
	b.Run("C", func(b *testing.B) {
		out, err := exec.Command(program, strings.Fields(fmt.Sprint(b.N, " ", numbers(state)))...).Output()
		require.NoError(b, err)
		each, err := strconv.ParseFloat(string(out), 64)
		require.NoError(b, err)
		b.ReportMetric(each, "ns/op")
	})
}
