package dataset

import (
	"fmt"
	"math"
	"slices"

	"example.com/planner/dataset/internal/notation"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/trajectory"
)

// A numberer names the runs of a table that has no run column, as its batches arrive.
type numberer struct {
	*binding
	member string
	// run counts the runs before the current one, in this member.
	run int
	// ended says that the run has had a true flag.
	ended bool
	// last is the last row's step or time, and advance how far that lay from the one before.
	last, advance float64
	// direction is 1, or -1 in a log that lists its newest row first. It is 0 before the first batch.
	direction float64
}

// byRow gives each row a run of its own.
func (n *numberer) byRow(b *table.Batch) (runs table.Labels) {
	for range b.Rows {
		runs.Add(trajectory.IntID(int64(n.run)), 1)
		n.run++
	}
	return runs
}

// byBreaks begins a new run with each member, after a true flag and, in a lone file, where the step or time falls back.
func (n *numberer) byBreaks(b *table.Batch) (runs table.Labels) {
	if n.direction == 0 || b.Member != n.member {
		*n = numberer{binding: n.binding, member: b.Member, last: math.NaN(), direction: 1}
		if n.order != table.None && mostlyFalls(b.Numbers[n.order].Values) {
			n.direction = -1
		}
	}
	id := n.id()
	for row := range b.Rows {
		restarts := n.member == "" && n.order != table.None && n.fallsBack(b.Numbers[n.order].Values[row])
		flagged := slices.ContainsFunc(n.done, func(flag int) bool { return isTrue(b.Numbers[flag].Values[row]) })
		if restarts || n.ended && !n.trails(b, row, flagged) {
			n.run++
			n.ended = false
			id = n.id()
		}
		runs.Add(id, 1)
		n.ended = n.ended || flagged
	}
	return runs
}

// trails reports whether a row after a flag still belongs to that run, as its last state or as padding: it has no
// controls, or is flagged again while the steps go on.
func (n *numberer) trails(b *table.Batch, row int, flagged bool) bool {
	first := n.readings
	if first == n.width { // the roles are not known, so only an empty row lacks controls
		first = 0
	}
	hasValue := func(a table.Array) bool { return !math.IsNaN(a.Values[row]) }
	isPadding := flagged && n.order != table.None && len(n.next) == 0
	return isPadding || !slices.ContainsFunc(b.Numbers[first:n.width], hasValue)
}

func (n *numberer) id() trajectory.ID {
	switch {
	case n.member == "":
		return trajectory.IntID(int64(n.run))
	case len(n.done) == 0:
		return notation.ParseID(n.member)
	}
	return trajectory.TextID(fmt.Sprintf("%s/%d", n.member, n.run))
}

// fallsBack takes the next row's step or time. A time of day that goes on past midnight does not fall back.
func (n *numberer) fallsBack(at float64) bool {
	if math.IsNaN(at) {
		return false
	}
	advance := n.direction * (at - n.last)
	overnight := advance + day
	if n.isClock(n.order) && overnight > 0 && advance < -day/2 && !(overnight > maxGap*n.advance) {
		advance = overnight
	}
	n.last, n.advance = at, advance
	return advance < 0
}

func mostlyFalls(order []float64) bool {
	falls := 0
	for i := 1; i < len(order); i++ {
		if order[i] < order[i-1] {
			falls++
		}
	}
	return 2*falls > len(order)
}

func isTrue(flag float64) bool { return flag != 0 && !math.IsNaN(flag) }
