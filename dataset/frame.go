package dataset

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.com/planner/dataset/internal/table"
	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/par"
	"example.com/planner/internal/phrase"
	"example.com/planner/trajectory"
)

// A frame is whole runs, one after another, with a column for each variable of a binding.
type frame struct {
	runs    []run
	columns [][]float64
	place   func(row int) string
	// start is set in a frame of a stream.
	start cursor
}

// A run is a range of a frame's rows, and what is known of it besides.
type run struct {
	table.Range
	id, group trajectory.ID
	// began is the time of its first row, and arrival its place among the runs of the file. Either may be NaN.
	began, arrival float64
	// cut says that it ends because the logging stopped.
	cut bool
}

func (r run) name() string { return phrase.Abridge(r.id.String()) }

// part returns a run as one that has only some of its rows.
func (r run) part(lo, hi int, cut bool) run {
	r.Lo, r.Hi, r.cut = lo, hi, cut
	return r
}

func (f *frame) rows() (n int) {
	for _, r := range f.runs {
		n += r.Len()
	}
	return n
}

// of returns a view of one variable in one run.
func (f *frame) of(variable int, r run) []float64 { return f.columns[variable][r.Lo:r.Hi] }

// gather replaces the frame's rows by the given ones. The runs must already refer to the new rows.
func (f *frame) gather(rows []int) {
	par.Split(len(f.columns), len(rows), func(variable int) {
		f.columns[variable] = table.Take(f.columns[variable], rows)
	})
	place := f.place
	f.place = func(row int) string { return place(rows[row]) }
}

// frameOf groups a batch's rows by its first labels, and sorts the runs by ID. Any second labels are groups.
func frameOf(b *table.Batch) *frame {
	f := &frame{place: b.Place}
	for _, a := range b.Numbers {
		f.columns = append(f.columns, a.Values)
	}
	f.runs = make([]run, 0, len(b.Labels[0].IDs))
	for id, rows := range b.Labels[0].Stretches() {
		r := run{Range: rows, id: id, began: math.NaN(), arrival: float64(len(f.runs))}
		if len(b.Labels) > 1 {
			r.group = b.Labels[1].At(rows.Lo)
		}
		f.runs = append(f.runs, r)
	}
	slices.SortFunc(f.runs, func(a, b run) int { return cmp.Or(a.id.Compare(b.id), a.Lo-b.Lo) })
	for i := 1; i < len(f.runs); i++ {
		if f.runs[i].id == f.runs[i-1].id {
			f.joinStretches()
			break
		}
	}
	return f
}

// joinStretches makes one run of neighbours with the same ID. A file that scatters runs shows no order of arrival.
func (f *frame) joinStretches() {
	rows, runs := make([]int, 0, f.rows()), []run(nil)
	for i, stretch := range f.runs {
		if i == 0 || stretch.id != f.runs[i-1].id {
			own := stretch.part(len(rows), len(rows), false)
			own.arrival = math.NaN()
			runs = append(runs, own)
		}
		for row := stretch.Lo; row < stretch.Hi; row++ {
			rows = append(rows, row)
		}
		last := &runs[len(runs)-1]
		last.Hi = len(rows)
		if stretch.group.Compare(last.group) < 0 {
			last.group = stretch.group
		}
	}
	f.runs = runs
	f.gather(rows)
}

// sortBy orders the rows of each run by a variable.
func (f *frame) sortBy(variable int) {
	if !slices.ContainsFunc(f.runs, func(r run) bool { return !slices.IsSorted(f.of(variable, r)) }) {
		return
	}
	key := f.columns[variable]
	rows := table.Span(0, len(key))
	par.Split(len(f.runs), len(key)/len(f.runs), func(i int) {
		slices.SortFunc(rows[f.runs[i].Lo:f.runs[i].Hi], func(a, b int) int {
			return cmp.Or(cmp.Compare(key[a], key[b]), a-b)
		})
	})
	f.gather(rows)
}

// namePieces gives the later pieces of a run IDs of their own: 7, 7#2, 7#3, ...
func (f *frame) namePieces() {
	for first, i := 0, 1; i < len(f.runs); i++ {
		if f.runs[i].id != f.runs[first].id {
			first = i
			continue
		}
		f.runs[i].id = trajectory.TextID(fmt.Sprintf("%v#%d", f.runs[i].id, i-first+1))
	}
}

// isBlank reports whether a row has no value in some columns.
func isBlank(columns [][]float64, row int) bool {
	return !slices.ContainsFunc(columns, func(column []float64) bool { return !math.IsNaN(column[row]) })
}

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// areFinite reports whether values are certainly finite: it may say no of huge ones.
func areFinite(values []float64) bool { return isFinite(simd.Sum(values)) }
