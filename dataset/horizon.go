package dataset

import (
	"fmt"

	"example.com/planner/dataset/internal/phrase"
	"example.com/planner/problem"
)

// settleHorizon fixes the number of steps of every block.
func (r *reader) settleHorizon() error {
	c, final := r.census, r.finalRows()
	shortest, longest := c.shortest(), c.longest()
	named := func(rows int) string {
		return fmt.Sprintf("run %s has %s", phrase.Abridge(c.examples[rows].String()), phrase.Count(rows-final, "step"))
	}
	switch r.steps = r.schema.Horizon; {
	case longest == final:
		return r.singleRowError()
	case r.steps == 0 && shortest != longest:
		return fmt.Errorf("%s: runs differ in length (%s, %s); set `horizon` in the problem: at %d every run counts, and above it the runs that end early count as failures",
			r.path, named(shortest), named(longest), max(shortest-final, 1))
	case r.steps == 0:
		r.steps = longest - final
	case final == 0 && shortest < r.steps:
		return fmt.Errorf("%s: %s, and a candidate needs a row for each of the horizon's %d; complete it or leave it out", r.path, named(shortest), r.steps)
	case r.steps > longest-final:
		return fmt.Errorf("%s: no run reaches the horizon of %d steps (the longest, %s); lower `horizon`", r.path, r.steps, named(longest))
	}
	if r.steps > problem.MaxHorizon {
		return fmt.Errorf("%s: runs have %d steps and the limit is %d; set `horizon` or `resample`", r.path, r.steps, problem.MaxHorizon)
	}
	return nil
}

func (r *reader) singleRowError() error {
	return fmt.Errorf("%s: every run has one row, so there is no step; a run needs a row for each state. Check that `columns: {run: NAME}` names the right column", r.path)
}

func (r *reader) lengthNotes() (notes []string) {
	c, rows := r.census, r.steps+r.finalRows()
	if r.steps == 0 {
		return nil
	}
	if long := c.between(r.steps+2, c.longest()); long > 0 {
		notes = append(notes, fmt.Sprintf("%d of %s are longer than the horizon, and were cut after step %d", long, phrase.Count(c.runs, "run"), r.steps))
	}
	if short := c.between(0, rows-1); short > 0 {
		notes = append(notes, fmt.Sprintf("%d of %s are too short for the horizon of %d (run %s ends at step %d); they are kept, and count against the risk",
			short, phrase.Count(c.runs, "run"), r.steps, phrase.Abridge(c.examples[c.shortest()].String()), c.shortest()-1))
	}
	return notes
}
