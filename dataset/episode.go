package dataset

import (
	"math"
	"slices"

	"example.com/planner/dataset/internal/table"
	"example.com/planner/problem"
)

// dropPadding ends each run at its last row that has a value.
func (r *reader) dropPadding(f *frame, c *census) error {
	c.named += len(f.runs)
	if r.purpose == resuming {
		return nil
	}
	for i := range f.runs {
		for own := &f.runs[i]; own.Len() > 1 && isBlank(f.columns[:r.width], own.Hi-1); own.Hi-- {
			c.padding += r.finalRows() // candidates may have the empty last row of a run
		}
	}
	return nil
}

// splitAtFlags ends a run at each row with a true flag, or at the next one if that only holds the last state.
func (r *reader) splitAtFlags(f *frame, c *census) error {
	if len(r.done) == 0 {
		return nil
	}
	isFlagged := func(row int) bool {
		return slices.ContainsFunc(r.done, func(flag int) bool { return isTrue(f.columns[flag][row]) })
	}
	controls := f.columns[r.readings:r.width]
	lacksControls := func(row int) bool { return len(controls) > 0 && isBlank(controls, row) }
	var pieces []run
	for _, whole := range f.runs {
		for lo, hi := whole.Lo, 0; lo < whole.Hi; lo = hi {
			flag := lo
			for flag < whole.Hi && !isFlagged(flag) {
				flag++
			}
			hi = min(flag+1, whole.Hi)
			switch {
			case flag == lo && lo > whole.Lo && len(r.next) == 0: // the flag stays true after the end
				c.padding++
				continue
			case hi < whole.Hi && !lacksControls(flag) && (lacksControls(hi) || r.run == table.None):
				hi++
			}
			// Where only flags mark the runs, one without its flag was still going when the file was closed.
			isCut := flag == whole.Hi && r.run == table.None && !r.header.HasMembers && r.order == table.None
			pieces = append(pieces, whole.part(lo, hi, isCut && hi-lo <= r.schema.Horizon))
		}
	}
	f.runs = pieces
	return nil
}

// shiftControls moves controls that were logged a row late up to the row that they were applied from.
func (r *reader) shiftControls(f *frame, c *census) error {
	if r.schema.Columns.Controls != problem.PreviousControls {
		return nil
	}
	for _, own := range f.runs {
		for variable := r.readings; variable < r.width; variable++ {
			values, later := f.of(variable, own), math.NaN()
			for row := len(values) - 1; row >= 0; row-- {
				if !c.asynchronous || row == 0 || !math.IsNaN(values[row]) {
					values[row], later = later, values[row]
				}
			}
		}
	}
	return nil
}

// addLastStates gives each run a further row, with the next state of its last one.
func (r *reader) addLastStates(f *frame, _ *census) error {
	if len(r.next) == 0 {
		return nil
	}
	advances := map[int]float64{}
	for _, clock := range []int{r.order, r.time} {
		if clock != table.None {
			advances[clock] = usualInterval(f, clock, clock)
		}
	}
	var rows, added []int
	for i, own := range f.runs {
		lo, hasNext := len(rows), true
		for _, next := range r.next {
			hasNext = hasNext && !math.IsNaN(f.columns[next][own.Hi-1])
		}
		rows = append(rows, table.Span(own.Lo, own.Hi)...)
		if hasNext {
			added = append(added, len(rows))
			rows = append(rows, own.Hi-1)
		}
		f.runs[i] = own.part(lo, len(rows), own.cut)
	}
	f.gather(rows)
	for _, row := range added {
		for state, next := range r.next {
			f.columns[state][row] = f.columns[next][row]
		}
		for clock, advance := range advances {
			f.columns[clock][row] += advance
		}
	}
	return nil
}
