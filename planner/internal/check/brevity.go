package check

import (
	"fmt"

	"example.com/planner/planner/internal/sample"
	"example.com/planner/problem"
)

// Brevity finds runs that are all shorter than the horizon. They cannot tell noise that
// is fresh at each step from a disturbance that outlasts them, such as a steady wind.
func Brevity(runs sample.Runs, p *problem.Problem) *Finding {
	if p.Horizon <= runs.Steps || runs.Recordings != nil || p.FreshNoise {
		return nil
	}
	return &Finding{
		Kind: TooFewRuns,
		What: fmt.Sprintf("the longest run has %d of the horizon's %d steps, "+
			"which cannot show whether a disturbance lasts", runs.Steps, p.Horizon),
		Cure:       "record whole runs, or state `fresh_noise: true` if you know that nothing lasts",
		Correction: "the bound also holds if each run's noise goes on as it began",
	}
}
