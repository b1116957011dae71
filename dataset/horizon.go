package dataset

import (
	"fmt"

	"example.com/planner/internal/phrase"
	"example.com/planner/problem"
)

// settleSteps holds the runs' lengths against the horizon, and fixes the number of steps of every block.
func (r *reader) settleSteps() error {
	c, final, horizon := r.census, r.finalRows(), r.schema.Horizon
	shortest, longest := c.shortest(), c.longest()
	r.steps = longest - final
	switch {
	case r.steps == 0:
		return r.errorf("every run has one row, so there is no step; a run needs a row for each state. " +
			"Check that `columns: {run: NAME}` names the right column")
	case horizon == 0 && shortest != longest:
		return r.errorf("runs differ in length (%s, %s); set `horizon` in the problem: at %d every run counts, "+
			"and above it the runs that end early count as failures",
			r.example(shortest), r.example(longest), max(shortest-final, 1))
	case horizon == 0 && r.steps > problem.MaxHorizon:
		return r.errorf("runs have %d steps and the longest horizon is %d; set `horizon`", r.steps, problem.MaxHorizon)
	case final == 0 && shortest < horizon:
		return r.errorf("%s, and a candidate needs a row for each of the horizon's %d; complete it or leave it out",
			r.example(shortest), horizon)
	case horizon > r.steps:
		return r.errorf("no run reaches the horizon of %d steps (the longest, %s); lower `horizon`",
			horizon, r.example(longest))
	case final == 0 && horizon > 0:
		r.steps = horizon
	default:
		r.limitSteps()
	}
	return nil
}

// limitSteps bounds the padding of a large log in which a few runs are far longer than the rest, by cutting those.
func (r *reader) limitSteps() {
	const padding = 4 // times the rows that there are
	if c := r.census; c.runs*r.steps*r.width > r.blockValues {
		r.steps = min(r.steps, max(padding*c.rows/c.runs, padding*r.schema.Horizon))
	}
}

func (r *reader) example(rows int) string {
	return fmt.Sprintf("run %s has %s", phrase.Abridge(r.census.examples[rows].String()),
		phrase.Count(rows-r.finalRows(), "step"))
}

func (r *reader) lengthNotes() (notes []string) {
	c, horizon := r.census, r.schema.Horizon
	if r.steps == 0 {
		return nil
	}
	short, shortest := 0, horizon+1
	for rows, runs := range c.ended {
		if rows < horizon+r.finalRows() {
			short += runs
			shortest = min(shortest, rows)
		}
	}
	if short > 0 {
		notes = append(notes, fmt.Sprintf("%d of %s are too short for the horizon of %d (%s); they are kept, "+
			"and count against the risk unless they ended at their goal",
			short, phrase.Count(c.runs, "run"), horizon, r.example(shortest)))
	}
	if c.longest() > r.steps+1 && r.finalRows() == 0 {
		notes = append(notes, fmt.Sprintf("candidates that are longer than the horizon were cut after step %d", r.steps))
	} else if c.longest() > r.steps+1 {
		const note = "a few runs are far longer than the rest, and were cut into pieces of %d steps"
		notes = append(notes, fmt.Sprintf(note, r.steps))
	}
	return notes
}
