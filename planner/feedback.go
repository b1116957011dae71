package planner

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/stepwise"
	"example.com/planner/planner/internal/support"
	"example.com/planner/planner/internal/wholerun"
	"example.com/planner/trajectory"
)

// Feedback says whether a log's controls answered its noise, as a controller's or an operator's do.
type Feedback struct {
	Detected bool `json:"detected"`
	// State is the one whose noise is answered most plainly. Control answers it, if one can be named.
	State   string `json:"state,omitempty"`
	Control string `json:"control,omitempty"`
	// Correlation is between that noise and the later controls.
	Correlation float64 `json:"correlation"`
}

func (f Feedback) String() string {
	if !f.Detected {
		return "no feedback was detected"
	}
	return fmt.Sprintf("the log has feedback (the noise in %s predicts %s, correlation %.2f)", f.State, cmp.Or(f.Control, "later controls"), f.Correlation)
}

// DetectFeedback tests whether later controls predict earlier noise. angles names the states that are angles.
func DetectFeedback(ctx context.Context, runs trajectory.Source, angles ...string) (Feedback, error) {
	held, _, err := sample.Gather(ctx, runs)
	if err != nil {
		return Feedback{}, err
	}
	distinct, domain := sample.Prepare(held, angles, 0)
	return detectFeedback(ctx, distinct, domain)
}

// detectFeedback finds the noise by a quick stepwise fit to some of the runs.
func detectFeedback(ctx context.Context, runs sample.Runs, domain *support.Domain) (Feedback, error) {
	if runs.Len() < 3 || runs.Steps < 2 {
		return Feedback{}, nil
	}
	steps, err := stepwise.Sketch(ctx, runs, domain)
	if err != nil {
		return Feedback{}, err
	}
	answer, err := steps.Feedback(ctx, runs)
	if err != nil {
		return Feedback{}, err
	}
	return feedbackOf(ctx, answer, steps.Size(), runs, domain)
}

// feedbackOf takes the test of single steps and then, where runs are few or their steps hard to model, tests whole paths.
func feedbackOf(ctx context.Context, answer stepwise.Answer, size stepwise.Size, runs sample.Runs, domain *support.Domain) (Feedback, error) {
	if answer.Significant {
		return Feedback{true, runs.StateNames[answer.State], runs.ControlNames[answer.Control], answer.Correlation}, nil
	}
	if runs.Len() > wholerun.HindsightRuns && size.Nonlinear+size.Scale <= 2*len(runs.StateNames) {
		return Feedback{}, nil
	}
	state, share, err := wholerun.Hindsight(ctx, runs, domain)
	if share == 0 {
		return Feedback{}, err
	}
	return Feedback{Detected: true, State: runs.StateNames[state], Correlation: math.Sqrt(share)}, err
}
