package check

import (
	"fmt"
	"math"

	"example.com/planner/planner/internal/support"
	"example.com/planner/trajectory"
)

// resets finds runs whose last row is already the start of the next one, as simulators that
// reset by themselves write it: a step far longer than the run's others, to where runs start.
func resets(runs *trajectory.Set, domain *support.Domain) *Finding {
	const (
		probeRuns     = 512
		fewest, share = 3, 0.05
		leap          = 4 // times the longest of the steps before
		compared      = 8
	)
	n, count, first := min(runs.Len(), probeRuns), 0, 0
	for run := range n {
		last := runs.Length(run)
		if last < 3 || runs.IsCut(run) || !amongStarts(runs, domain, run, last) {
			continue
		}
		longest := 0.0
		for t := max(last-compared, 1); t < last; t++ {
			longest = max(longest, stride(runs, domain, run, t))
		}
		if stride(runs, domain, run, last) > leap*longest {
			count, first = count+1, run
		}
	}
	if count < fewest || float64(count) < share*float64(n) {
		return nil
	}
	return &Finding{
		Kind: BadLog,
		What: fmt.Sprintf("the last row of %.0f%% of the runs, such as run %s, leaps back to where runs start, "+
			"as a reset does",
			100*float64(count)/float64(n), runs.IDs[first]),
		Cure: "log the final observation before the reset, or drop each run's last row",
	}
}

func amongStarts(runs *trajectory.Set, domain *support.Domain, run, t int) bool {
	for k := range domain.States {
		if !domain.CoversStart(k, runs.State(t, k)[run], true) {
			return false
		}
	}
	return true
}

// stride returns the length of the step that ends at t, in standard deviations.
func stride(runs *trajectory.Set, domain *support.Domain, run, t int) (length float64) {
	for k, s := range domain.States {
		if s.Deviation > 0 {
			length = math.Hypot(length, support.Offset(runs.State(t, k)[run], runs.State(t-1, k)[run], s.Period)/s.Deviation)
		}
	}
	return length
}
