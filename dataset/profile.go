package dataset

import (
	"context"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strings"
	"sync/atomic"

	"example.com/planner/dataset/internal/table"
	"example.com/planner/internal/par"
	"example.com/planner/internal/rng"
	"example.com/planner/problem"
)

// Profile is what a log holds.
type Profile struct {
	Name   string `json:"name"`
	Format string `json:"format"`
	Rows   int    `json:"rows"`
	Runs   int    `json:"runs"`
	// RunColumn is empty where runs are files, folders or rows.
	RunColumn string `json:"run_column"`
	// Lengths counts runs by their number of steps, shortest first.
	Lengths []Length `json:"lengths"`
	// Step and Time describe those columns, or are nil. Rows are ordered by the first that is there.
	Step    *Clock   `json:"step"`
	Time    *Clock   `json:"time"`
	Columns []Column `json:"columns"`
	// Unread lists the columns that do not hold numbers, or have no name of their own.
	Unread []Unread `json:"unread_columns"`
	// Asynchronous says that the columns are logged at different times, as topics and tags are.
	Asynchronous bool `json:"asynchronous"`
	// DuplicateRuns counts the runs that repeat another's values.
	DuplicateRuns int      `json:"duplicate_runs"`
	Notes         []string `json:"notes"`
	// Skipped holds those of the notes that tell of files, sheets or lines that were not read.
	Skipped []string `json:"-"`

	// streamed says that the log is large, and keeps each run's rows together.
	streamed bool
}

// Length is how many runs have a number of steps.
type Length struct {
	Steps int `json:"steps"`
	Runs  int `json:"runs"`
}

// Clock describes the differences between neighbouring rows of a step or time column.
type Clock struct {
	Column   string  `json:"column"`
	Interval float64 `json:"interval"`
	Least    float64 `json:"least"`
	Most     float64 `json:"most"`
	// Gaps counts differences more than 5% from Interval, and Duplicates those of 0.
	Gaps       int `json:"gaps"`
	Duplicates int `json:"duplicates"`
}

// Unread is a column that a profile does not describe.
type Unread struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Inspect streams a log and describes every column of numbers. Missing values, gaps and
// duplicates are counted, not refused. Of the schema, it uses Columns and Resample.
func (l *Log) Inspect(ctx context.Context, s Schema) (*Profile, error) {
	r, unread, err := l.readEverything(ctx, s, describing)
	if err != nil {
		return nil, err
	}
	var m measures
	err = r.prepare(ctx, func(f *frame, first bool) {
		if first {
			m = measures{tallies: make([]tally, r.width)}
		}
		m.add(r, f)
	})
	if err != nil {
		return nil, err
	}
	h, c := r.header, r.census
	p := &Profile{
		Name: h.Path, Format: h.Format, Rows: c.rows, Runs: c.runs, RunColumn: r.schema.Columns.Run,
		Asynchronous: c.asynchronous && r.order == r.time, Notes: r.allNotes(), Skipped: h.Notes, streamed: r.whole == nil,
	}
	for _, rows := range slices.Sorted(maps.Keys(r.census.lengths)) {
		p.Lengths = append(p.Lengths, Length{rows - 1, r.census.lengths[rows]})
	}
	for _, f := range unread {
		p.Unread = append(p.Unread, Unread{f.Name, strings.Repeat("list of ", f.Depth) + f.TypeName})
	}
	slices.Sort(m.fingerprints)
	p.DuplicateRuns = len(m.fingerprints) - len(slices.Compact(m.fingerprints))
	for i, name := range r.schema.States {
		if name != r.schema.Columns.Time {
			f := h.Fields[r.variables[i].fields[0]]
			p.Columns = append(p.Columns, m.tallies[i].column(name, f))
		}
	}
	p.describeClocks(r)
	return p, nil
}

// measures is what Inspect gathers: a tally of each column, and a fingerprint of each run.
type measures struct {
	tallies      []tally
	fingerprints []uint64
}

func (m *measures) add(r *reader, f *frame) {
	hashes := make([]atomic.Uint64, len(f.runs))
	hasClock := r.order != table.None && r.schema.Resample.Size == 0
	par.Split(len(m.tallies), f.rows(), func(variable int) {
		t := &m.tallies[variable]
		t.add(f, variable)
		if hasClock && t.interval == 0 {
			t.interval = usualInterval(f, max(r.order, r.time), variable)
		}
		if r.schema.States[variable] != r.schema.Columns.Time && !t.isCounter() && t.held < t.differences {
			addHashes(hashes, f, variable)
		}
	})
	for i := range hashes {
		if hash := hashes[i].Load(); hash != 0 {
			m.fingerprints = append(m.fingerprints, hash)
		}
	}
}

// addHashes adds one column to each run's fingerprint. A sum does not depend on which column comes first.
func addHashes(hashes []atomic.Uint64, f *frame, variable int) {
	const rotation, multiplier = 29, 0x9e3779b97f4a7c15 // as in Fibonacci hashing
	for run, own := range f.runs {
		hash := uint64(variable)
		for _, v := range f.of(variable, own) {
			hash = bits.RotateLeft64(hash^math.Float64bits(v), rotation) * multiplier
		}
		hashes[run].Add(rng.Mix(hash))
	}
}

func (p *Profile) describeClocks(r *reader) {
	clock := func(variable int, s spacing) *Clock {
		return &Clock{r.variables[variable].name, s.interval, s.least, min(s.most, math.MaxFloat64), s.gaps, s.repeats}
	}
	switch r.order {
	case table.None:
	case r.time:
		p.Time = clock(r.order, r.census.order)
	default:
		p.Step = clock(r.order, r.census.order)
		if r.census.time.interval > 0 {
			p.Time = clock(r.time, r.census.time)
		}
	}
}

// Bookkeeping returns the run, step and time columns that were found.
func (p *Profile) Bookkeeping() problem.Columns {
	c := problem.Columns{Run: p.RunColumn}
	if p.Step != nil {
		c.Step = p.Step.Column
	}
	if p.Time != nil {
		c.Time = p.Time.Column
	}
	return c
}

// Shorter counts the runs that end before a horizon.
func (p *Profile) Shorter(horizon int) (runs int) {
	for _, l := range p.Lengths {
		if l.Steps < horizon {
			runs += l.Runs
		}
	}
	return runs
}

// MedianSteps returns the length of the middle run.
func (p *Profile) MedianSteps() int {
	runs := 0
	for _, l := range p.Lengths {
		runs += l.Runs
		if 2*runs > p.Runs {
			return l.Steps
		}
	}
	return 0
}

// Horizon returns a horizon that the runs support. Where most have one length it is that, since the shorter
// ones then stopped early. Otherwise it is the length of the shortest run, passing over false starts.
func (p *Profile) Horizon() int {
	const falseStart = 8 // times shorter than the median
	median := p.MedianSteps()
	if slices.ContainsFunc(p.Lengths, func(l Length) bool { return 2*l.Runs > p.Runs }) {
		return min(median, problem.MaxHorizon)
	}
	shortest := slices.IndexFunc(p.Lengths, func(l Length) bool { return falseStart*l.Steps >= median })
	return min(p.Lengths[shortest].Steps, problem.MaxHorizon)
}
