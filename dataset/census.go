package dataset

import (
	"maps"
	"slices"

	"example.com/planner/trajectory"
)

// A census counts what is known of a log's runs before their values are read.
type census struct {
	runs, rows int
	// lengths counts runs by their number of rows, and examples names one of each.
	lengths  map[int]int
	examples map[int]trajectory.ID
	spacing
	// filled counts the missing values that resampling passed over.
	filled int
}

func newCensus() *census { return &census{lengths: map[int]int{}, examples: map[int]trajectory.ID{}} }

func (c *census) count(f *frame) {
	c.runs, c.rows = c.runs+len(f.ids), c.rows+f.rows()
	for run := 0; run < len(f.ids); {
		first, rows := run, f.length(run)
		for run < len(f.ids) && f.length(run) == rows {
			run++
		}
		if example, ok := c.examples[rows]; !ok || f.ids[first].Compare(example) < 0 {
			c.examples[rows] = f.ids[first]
		}
		c.lengths[rows] += run - first
	}
}

func (c *census) shortest() int { return slices.Min(slices.Collect(maps.Keys(c.lengths))) }

func (c *census) longest() int { return slices.Max(slices.Collect(maps.Keys(c.lengths))) }

// between counts the runs of lo to hi rows.
func (c *census) between(lo, hi int) (runs int) {
	for rows, n := range c.lengths {
		if lo <= rows && rows <= hi {
			runs += n
		}
	}
	return runs
}
