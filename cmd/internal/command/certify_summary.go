package command

import (
	"fmt"
	"strings"

	"example.com/planner/planner"
)

// uncertified says why runs do not certify, by the name of a kind of refusal. As an error it exits with status 3.
type uncertified string

const (
	notYetCertified uncertified = "too_few_runs"
	shownBroken     uncertified = "too_risky"
)

func verdictOf(c *planner.Certificate) uncertified {
	if c.Broken {
		return shownBroken
	}
	return notYetCertified
}

func (u uncertified) Error() string {
	if u == shownBroken {
		return "the runs show that delta is broken; stop using the policy, and solve again with these runs in the log"
	}
	return "the runs neither certify the policy nor show that delta is broken; it takes more of them"
}

func (uncertified) Infeasible() bool { return true }

// certifyDocument is what certify prints.
type certifyDocument struct {
	*planner.Certificate
	Start string      `json:"start"`
	Kind  uncertified `json:"kind,omitempty"`
}

func (c certifyDocument) summarise(w *strings.Builder) {
	level := fmt.Sprintf("at %.6g%% confidence, however often you look", 100*c.Confidence)
	if c.FixedSize {
		level = fmt.Sprintf("at %.6g%% confidence, for a number of runs fixed beforehand", 100*c.Confidence)
	}
	switch {
	case c.Runs == 0:
		fmt.Fprintf(w, "To certify this policy %s:\n", level)
	case c.Certified:
		fmt.Fprintf(w, "Certified by %d fresh runs, %s.\n", c.Runs, level)
	default:
		fmt.Fprintf(w, "NOT certified by %d fresh runs, %s.\n", c.Runs, level)
	}
	for _, b := range c.Constraints {
		fmt.Fprintf(w, "  %q, delta %v: ", b.Name, b.Delta)
		if c.Runs > 0 {
			fmt.Fprintf(w, "%d failed, so the risk is at most %.4g. ", b.Failures, b.RiskBound)
		}
		w.WriteString(outlook(b) + "\n")
	}
	fmt.Fprintf(w, "Start: %s.\n", c.Start)
	if c.ByEntry {
		fmt.Fprintf(w, "The entries were run %v times, which does not fit their weights, so each was bounded apart.\n",
			c.EntryRuns)
	}
	note := func(count int, text string) {
		if count > 0 {
			fmt.Fprintf(w, "%d %s.\n", count, text)
		}
	}
	note(c.Copies, "copies of other runs were not counted")
	note(c.Grouped, "runs were not counted: those of one group are not independent, so one stands for each")
	note(c.Short, "runs ended early, and count as failures unless they had completed their task")
	note(c.Strayed, "runs did not follow the law throughout, and count as failures; log what it saw, in full precision")
	note(c.UncheckedSteps, "steps were not compared with the law, since their preview lies beyond the end of their run")
}

// outlook says how a bound stands to its delta, or what it would take to get there.
func outlook(b planner.CertifiedBound) string {
	switch {
	case b.Certified:
		return "That is within delta."
	case b.Broken:
		return fmt.Sprintf("It is at least %.4g: delta is BROKEN.", b.RiskFloor)
	case b.RunsNeeded == nil:
		return "At this rate of failure, no number of runs will do."
	case b.Failures > 0:
		return fmt.Sprintf("At this rate of failure, it takes about %d runs.", *b.RunsNeeded)
	case b.RunsAtEstimate != nil:
		return fmt.Sprintf("It takes %d runs without a failure, or about %d at the policy's estimated risk.",
			*b.RunsNeeded, *b.RunsAtEstimate)
	}
	return fmt.Sprintf("It takes %d runs without a failure.", *b.RunsNeeded)
}
