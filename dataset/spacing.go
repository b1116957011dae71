package dataset

import (
	"fmt"
	"math"
	"slices"

	"example.com/planner/dataset/internal/naming"
	"example.com/planner/dataset/internal/phrase"
	"example.com/planner/dataset/internal/table"
)

// jitter is the share of a step by which a clock may stray and still count as even.
const jitter = 0.05

// spacing is what a log's step or time column shows.
type spacing struct {
	// interval is the usual difference between neighbouring rows.
	interval float64
	// least and most are the extremes of the positive differences.
	least, most float64
	// repeats counts rows with the step of the row before, and gaps counts other uneven differences.
	repeats, gaps int
}

func (s *spacing) isEven(difference float64) bool {
	return math.Abs(difference-s.interval) <= jitter*s.interval
}

// add measures a frame's clock, and returns the first row that repeats a time, and the first after a gap, or table.None.
func (s *spacing) add(f *frame, clock []float64) (repeat, gap int) {
	if s.interval == 0 { // the first frame that has one sets it
		s.interval = usualInterval(f, clock)
		s.least, s.most = s.interval, s.interval
	}
	repeat, gap = table.None, table.None
	for run := range f.ids {
		for row := f.starts[run] + 1; row < f.starts[run+1]; row++ {
			switch difference := clock[row] - clock[row-1]; difference {
			case 0:
				if s.repeats++; repeat == table.None {
					repeat = row
				}
			case s.interval:
			default:
				if difference > 0 {
					s.least, s.most = min(s.least, difference), max(s.most, difference)
				}
				if s.isEven(difference) {
					continue
				}
				if s.gaps++; gap == table.None {
					gap = row
				}
			}
		}
	}
	return repeat, gap
}

// usualInterval is the median of the first thousand positive differences.
func usualInterval(f *frame, clock []float64) float64 {
	var differences []float64
	for run := 0; run < len(f.ids) && len(differences) < 1000; run++ {
		for row := f.starts[run] + 1; row < f.starts[run+1] && len(differences) < 1000; row++ {
			if difference := clock[row] - clock[row-1]; difference > 0 && isFinite(difference) {
				differences = append(differences, difference)
			}
		}
	}
	if len(differences) == 0 {
		return 0
	}
	slices.Sort(differences)
	return differences[(len(differences)-1)/2]
}

// checkOrder refuses rows without a place in their run, and, unless they will be resampled, gaps.
func (r *reader) checkOrder(f *frame, c *census) error {
	repeat, gap := c.add(f, f.order)
	if r.lenient {
		return nil
	}
	fault := func(row int, format string, args ...any) error {
		return table.ColumnErrorf(f.place(row), r.order().name, format, args...)
	}
	for run, id := range f.ids {
		for _, row := range [2]int{f.starts[run], f.starts[run+1] - 1} { // sorting puts what is not finite at the ends
			if !isFinite(f.order[row]) {
				return fault(row, "is missing in run %s; fill it in or delete the row", phrase.Abridge(id.String()))
			}
		}
	}
	if repeat != table.None {
		return fault(repeat, "repeats %.12g in run %s, first seen at %s; delete the duplicate row, or name the right run column with `columns: {run: NAME}`",
			f.order[repeat], f.runAt(repeat), f.place(repeat-1))
	}
	if r.schema.Resample > 0 {
		return nil
	}
	if gap != table.None {
		return fault(gap, "has a gap or is uneven in run %s: it goes from %.12g to %.12g, and usually advances by %.6g; restore the missing rows, or set `resample: %.6g` in the problem to interpolate",
			f.runAt(gap), f.order[gap-1], f.order[gap], c.interval, c.interval)
	}
	if run, usual := lateStart(f); run != table.None && naming.RoleOf(r.order().name) != naming.Time && r.order().name != r.schema.Columns.Time {
		return fault(f.starts[run], "has a gap at the start of run %s: it begins at %.12g, and most runs begin at %.12g; restore the missing rows, or leave the run out",
			f.runAt(f.starts[run]), f.order[f.starts[run]], usual)
	}
	return nil
}

// lateStart finds a run that begins after the step at which most runs begin.
func lateStart(f *frame) (late int, usual float64) {
	usual, late = math.Inf(1), table.None
	for run := range f.ids {
		usual = min(usual, f.order[f.starts[run]])
	}
	onTime := 0
	for run := range f.ids {
		if f.order[f.starts[run]] == usual {
			onTime++
		} else if late == table.None {
			late = run
		}
	}
	if 2*onTime <= len(f.ids) {
		return table.None, usual
	}
	return late, usual
}

func (f *frame) runAt(row int) string {
	run, _ := slices.BinarySearch(f.starts, row+1)
	return phrase.Abridge(f.ids[run-1].String())
}

func (r *reader) orderNotes() []string {
	c := r.census
	switch {
	case !r.ordered || r.lenient:
	case r.schema.Resample > 0:
		note := fmt.Sprintf("runs were resampled every %g of %q, with states interpolated and controls held; logged rows lie %.6g to %.6g apart",
			r.schema.Resample, r.order().name, c.least, c.most)
		if c.filled > 0 {
			note += fmt.Sprintf(", and %s were filled", phrase.Count(c.filled, "missing value"))
		}
		return []string{note}
	case c.most-c.least > 1e-3*c.interval:
		return []string{fmt.Sprintf("%q advances by %.6g to %.6g, which is taken as an even step; set `resample` to interpolate", r.order().name, c.least, c.most)}
	}
	return nil
}
