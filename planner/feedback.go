package planner

import (
	"context"
	"fmt"

	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/stepwise"
	"example.com/planner/planner/internal/support"
	"example.com/planner/trajectory"
)

// Feedback says whether a log's controls answered its noise, as a controller's or an operator's do.
type Feedback struct {
	Detected bool `json:"detected"`
	// Correlation is the strongest found between the noise in State and what is new in Control one or two steps later.
	Correlation float64 `json:"correlation"`
	State       string  `json:"state,omitempty"`
	Control     string  `json:"control,omitempty"`
}

func (f Feedback) String() string {
	if !f.Detected {
		return "no feedback was detected"
	}
	return fmt.Sprintf("the log has feedback (%s answers the noise in %s, correlation %.2f)", f.Control, f.State, f.Correlation)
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
	return feedbackOf(ctx, steps, runs)
}

func feedbackOf(ctx context.Context, steps *stepwise.Model, runs sample.Runs) (Feedback, error) {
	answer, err := steps.Feedback(ctx, runs)
	if !answer.Significant {
		return Feedback{Correlation: answer.Correlation}, err
	}
	return Feedback{true, answer.Correlation, runs.StateNames[answer.State], runs.ControlNames[answer.Control]}, err
}
