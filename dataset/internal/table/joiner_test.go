package table

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/planner/trajectory"
)

// counting returns rows that each hold their own number, in runs of three.
func counting(first, rows, expected int) *Batch {
	b := &Batch{Rows: rows, Expected: expected, Labels: make([]Labels, 1), Place: RowsFrom("log", first)}
	b.Numbers = []Array{{Values: Spare.Get(rows)}}
	for i := range rows {
		b.Numbers[0].Values[i] = float64(first + i)
		b.Labels[0].Add(trajectory.IntID(int64(first+i)/3), 1)
	}
	return b
}

func TestJoinedRowsAreTheSameWhateverWasExpected(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		j, next := Joiner{Most: rapid.IntRange(0, 200).Draw(rt, "most")}, 0
		expected := rapid.IntRange(0, 200).Draw(rt, "expected")
		for range 3 {
			first := next
			for _, rows := range rapid.SliceOfN(rapid.IntRange(2, 40), 1, 6).Draw(rt, "batches") {
				head, tail := counting(next, rows, expected).Cut(rapid.IntRange(1, rows-1).Draw(rt, "cut"))
				head.Expected = expected
				j.Add(head)
				j.Add(tail)
				next += rows
			}
			got, want := j.Batch(), counting(first, next-first, 0)
			require.Equal(rt, fmt.Sprint(want.Rows, want.Numbers, want.Labels), fmt.Sprint(got.Rows, got.Numbers, got.Labels))
			for row := range want.Rows {
				require.Equal(rt, want.Place(row), got.Place(row))
			}
		}
	})
}
