package check

import (
	"fmt"
	"math"

	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/trajectory"
)

// overlaps finds runs that begin inside another one, as windows cut from one recording do.
// It also returns the share of the steps that are distinct.
func overlaps(runs *trajectory.Set) (*Finding, float64) {
	const negligible = 0.01
	rows, n := rowHashes(runs), runs.Len()
	beginning := make(map[uint64][]int, n)
	for run := range n {
		// A run that begins at rest would be found wherever the plant rests.
		if runs.Length(run) > 1 && rows[0][run] != rows[1][run] {
			key := rows[0][run] ^ rng.Mix(rows[1][run])
			beginning[key] = append(beginning[key], run)
		}
	}
	repeated := make([]int, n) // the steps of each run that another holds too
	for t := 1; t < runs.Steps-1; t++ {
		for host, hash := range rows[t] {
			for _, run := range beginning[hash^rng.Mix(rows[t+1][host])] {
				shared, length := 0, min(runs.Length(host)-t, runs.Length(run))
				for shared < length && length > repeated[run] && rows[t+shared][host] == rows[shared][run] {
					shared++
				}
				if shared == length && run != host {
					repeated[run] = max(repeated[run], shared)
				}
			}
		}
	}
	total := sample.Transitions(runs, n)
	distinct := total
	for _, steps := range repeated {
		distinct -= steps
	}
	share := float64(max(distinct, 1)) / float64(max(total, 1))
	if share > 1-negligible {
		return nil, 1
	}
	return &Finding{
		Kind:       DependentRuns,
		What:       fmt.Sprintf("the runs overlap: only %d of their %d steps are distinct", distinct, total),
		Cure:       "record for longer, and give the recording as it is, with no windows cut",
		Correction: "each step counts once",
	}, share
}

// rowHashes returns a hash of the states and controls of each step, by step and run.
func rowHashes(runs *trajectory.Set) [][]uint64 {
	rows := make([][]uint64, runs.Steps)
	for t := range rows {
		rows[t] = make([]uint64, runs.Len())
		for _, column := range append(runs.States(t).Cols, runs.Controls(t).Cols...) {
			for run, v := range column {
				rows[t][run] = rng.Mix(rows[t][run] ^ math.Float64bits(v+0))
			}
		}
	}
	return rows
}
