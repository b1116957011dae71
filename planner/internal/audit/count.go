// Package audit checks that recorded runs are runs of a given policy, and counts their failures.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"example.com/planner/internal/binomial"
	"example.com/planner/internal/score"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Counts sorts the different runs of a log by the entry that they follow.
type Counts struct {
	Runs, Copies, Short int
	ByEntry             []int
	// Failures is indexed [constraint][entry].
	Failures [][]int
}

// Count reads the runs, which may be nil, once. p must have a horizon that the policy covers.
func Count(ctx context.Context, m *policy.Mixed, p *problem.Problem, runs trajectory.Source, tolerance float64) (*Counts, error) {
	c := &Counts{ByEntry: make([]int, len(m.Mixture)), Failures: make([][]int, len(p.Constraints))}
	for i := range c.Failures {
		c.Failures[i] = make([]int, len(m.Mixture))
	}
	if runs == nil {
		return c, nil
	}
	seen, starts := map[uint64]bool{}, startCheck{}
	for block, err := range runs.Blocks(ctx) {
		if err != nil {
			return nil, err
		}
		scores, err := score.Runs(ctx, p, block)
		if err != nil {
			return nil, err
		}
		block = block.Head(p.Horizon)
		entries, err := matchEntries(m, block, tolerance)
		if err != nil {
			return nil, err
		}
		starts.add(p, block)
		for run, fingerprint := range block.Fingerprints() {
			if seen[fingerprint] {
				c.Copies++
				continue
			}
			seen[fingerprint] = true
			c.add(entries[run], scores, run, block.Length(run) < p.Horizon)
		}
	}
	return c, starts.check(p, tolerance)
}

func (c *Counts) add(entry int, scores *score.Scores, run int, short bool) {
	c.Runs++
	c.ByEntry[entry]++
	if short {
		c.Short++
	}
	for i, fails := range scores.Fails {
		c.Failures[i][entry] += int(fails[run])
	}
}

// FitsWeights reports whether drawing by the weights could have given these counts.
// Runs that were so drawn fail the test at most once in a thousand.
func (c *Counts) FitsWeights(m *policy.Mixed) bool {
	for j, entry := range m.Mixture {
		low, high := binomial.Interval(c.ByEntry[j], c.Runs, 1-0.001/float64(len(m.Mixture)))
		if min(entry.Weight, 1) < low || min(entry.Weight, 1) > high {
			return false
		}
	}
	return true
}

// matchEntries returns, for each run, the entry from which its controls differ least.
func matchEntries(m *policy.Mixed, runs *trajectory.Set, tolerance float64) ([]int, error) {
	columns, err := score.Columns("control", m.Controls, runs.ControlNames)
	if err != nil {
		return nil, err
	}
	sizes, entries := controlSizes(m), make([]int, runs.Len())
	for run := range entries {
		least, step, control := math.Inf(1), 0, 0
		for j, entry := range m.Mixture {
			worst, worstStep, worstControl := 0.0, 0, 0
			for t := 0; t < runs.Length(run) && worst < least; t++ {
				for k, column := range columns {
					if gap := math.Abs(runs.Control(t, column)[run]-entry.U[t][k]) / sizes[k]; !(gap <= worst) {
						worst, worstStep, worstControl = gap, t, k
					}
				}
			}
			if worst < least {
				least, step, control, entries[run] = worst, worstStep, worstControl, j
			}
		}
		if least > tolerance {
			return nil, fmt.Errorf("run %v is not a run of this policy: at step %d its %s is %.6g, and the nearest entry has %.6g; record fresh runs that each follow one drawn entry",
				runs.IDs[run], step, m.Controls[control], runs.Control(step, columns[control])[run], m.Mixture[entries[run]].U[step][control])
		}
	}
	return entries, nil
}

// controlSizes returns the largest size of each control, or 1 for one that is always 0.
func controlSizes(m *policy.Mixed) []float64 {
	sizes := make([]float64, len(m.Controls))
	for k := range sizes {
		for _, entry := range m.Mixture {
			for _, u := range entry.U {
				sizes[k] = max(sizes[k], math.Abs(u[k]))
			}
		}
		sizes[k] = cmp.Or(sizes[k], 1)
	}
	return sizes
}
