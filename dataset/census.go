package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"example.com/planner/internal/phrase"
	"example.com/planner/trajectory"
)

// A census is what one pass over a log has found and done.
type census struct {
	// named counts runs before they are split, and runs after.
	named, runs, rows int
	// lengths counts runs by their number of rows, and examples names one of each. ended leaves out the cut ones.
	lengths, ended map[int]int
	examples       map[int]trajectory.ID
	// Some run has a text for its ID, or ends because the logging stopped.
	hasText, hasCuts bool
	// order is the spacing of the column that orders rows, and time that of a clock beside it.
	order, time spacing
	grid        grid
	// timeOfDay says that the clock has no dates, and asynchronous that signals are logged at their own times.
	timeOfDay, asynchronous bool
	// earliest and latest bound the times at which runs began.
	earliest, latest float64
	// references holds, by state, the angle or attitude that runs start near. The first frame sets it.
	references map[int][]float64

	// These count rows, but for filled, which counts values.
	padding, leftOut, unaligned, filled int
	outages                             int
	firstOutage                         string
	remarks                             []string
}

func newCensus() *census {
	return &census{
		lengths: map[int]int{}, ended: map[int]int{}, examples: map[int]trajectory.ID{},
		references: map[int][]float64{}, earliest: math.Inf(1), latest: math.Inf(-1),
	}
}

// fields lists what the stages of later frames, and the assembly of any, depend on.
func (c *census) fields() []any {
	all := []any{
		&c.runs, &c.rows, &c.lengths, &c.hasText, &c.hasCuts, &c.timeOfDay, &c.asynchronous, &c.earliest, &c.latest,
		&c.references, &c.grid.step, &c.grid.intervals, &c.grid.sampling,
	}
	for _, s := range []*spacing{&c.order, &c.time} {
		all = append(all, &s.interval, &s.differences, &s.repeats, &s.gaps, &s.falls)
	}
	return all
}

// resumed returns a census that goes on from this one, which may be zero, and leaves it as it is.
func (c census) resumed() *census {
	fresh := newCensus()
	maps.Copy(fresh.references, c.references)
	c.lengths, c.ended, c.examples, c.references = fresh.lengths, fresh.ended, fresh.examples, fresh.references
	return &c
}

func (c *census) count(f *frame) {
	c.runs += len(f.runs)
	var alike int // runs in a row of one length and kind of end, of which the first has the least ID
	for i, own := range f.runs {
		alike++
		if rows := own.Len(); i+1 == len(f.runs) || f.runs[i+1].Len() != rows || f.runs[i+1].cut != own.cut {
			c.offerExample(rows, f.runs[i+1-alike].id)
			c.rows += alike * rows
			c.lengths[rows] += alike
			if !own.cut {
				c.ended[rows] += alike
			}
			alike = 0
		}
		c.hasCuts = c.hasCuts || own.cut
		isLaterPiece := i > 0 && own.id == f.runs[i-1].id // which namePieces gives a text
		c.hasText = c.hasText || own.id.IsText() || isLaterPiece
		c.earliest, c.latest = min(c.earliest, own.began), max(c.latest, own.began)
	}
}

func (c *census) offerExample(rows int, id trajectory.ID) {
	if example, ok := c.examples[rows]; !ok || id.Compare(example) < 0 {
		c.examples[rows] = id
	}
}

// keep adds a piece of a run to others, unless it is too short to hold a step.
func (c *census) keep(pieces []run, piece run) []run {
	if piece.Len() < 2 {
		c.leftOut += piece.Len()
		return pieces
	}
	return append(pieces, piece)
}

func (c *census) reference(state int, first func() []float64) []float64 {
	if c.references[state] == nil {
		c.references[state] = first()
	}
	return c.references[state]
}

// remarkf adds a note, once.
func (c *census) remarkf(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(c.remarks, note) {
		c.remarks = append(c.remarks, note)
	}
}

// timeStep is how far the clock advances in a step.
func (c *census) timeStep() float64 { return cmp.Or(c.grid.step, c.time.interval, c.order.interval) }

func (c *census) shortest() int { return slices.Min(slices.Collect(maps.Keys(c.lengths))) }

func (c *census) longest() int { return slices.Max(slices.Collect(maps.Keys(c.lengths))) }

func (c *census) notes() []string {
	notes := slices.Clone(c.remarks)
	add := func(n int, noun, format string, args ...any) {
		if n > 0 {
			notes = append(notes, fmt.Sprintf(format, append([]any{phrase.Count(n, noun)}, args...)...))
		}
	}
	add(c.padding, "row", "left out as padding after the ends of runs: %s")
	add(c.filled, "missing value", "filled from their neighbours: %s")
	add(c.unaligned, "row", "left out at the ends of runs, where not every signal is logged: %s")
	add(c.outages, "outage", "runs were split at %s, first at %s; nothing there was filled, which left out %s",
		c.firstOutage, phrase.Count(c.leftOut, "row"))
	return notes
}
