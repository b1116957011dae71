package dataset

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"example.com/planner/dataset/internal/seq"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/internal/progress"
	"example.com/planner/trajectory"
)

const (
	defaultBlockValues = 1 << 23
	// scatteredBlocks is how many blocks' worth of a log may have its rows in any order.
	scatteredBlocks = 4
)

// Stream is a log too large to hold. Each pass over its blocks reads it again.
type Stream struct{ r *reader }

// Len returns the number of runs.
func (s *Stream) Len() (runs int) {
	for rows, n := range s.r.census.lengths {
		runs += n * max((rows-1+s.r.steps-1)/s.r.steps, 1)
	}
	return runs
}

// Steps returns the Steps of every block.
func (s *Stream) Steps() int { return s.r.steps }

// Blocks yields the runs in the order of the log, sorted by ID within each block.
func (s *Stream) Blocks(ctx context.Context) iter.Seq2[*trajectory.Set, error] {
	return seq.Produce(func(emit func(*trajectory.Set) bool) error {
		runs := s.r.start.before.runs
		for f, err := range s.r.frames(ctx) {
			if err != nil {
				return err
			}
			block, err := s.r.assemble(f, runs)
			if err != nil {
				return err
			}
			runs += block.Len()
			if !emit(block) {
				break
			}
		}
		return nil
	})
}

// A cursor is a row of one of a table's batches, as a reader yields them.
type cursor struct{ batch, row int }

// A mark is where a frame begins, and the census of those before it.
type mark struct {
	cursor
	before census
}

var errChanged = errors.New("it changed while it was being read; try again once it is complete")

// A watcher sees each frame while a log's census is taken. first says that any earlier ones are void.
type watcher func(f *frame, first bool)

func unwatched(*frame, bool) {}

// prepare takes the census of a log, and keeps it whole if it is small.
func (r *reader) prepare(ctx context.Context, watch watcher) error {
	scattered, err := r.survey(ctx, watch)
	if scattered == "" {
		return err
	}
	limit := scatteredBlocks * r.blockValues
	tooLarge := fmt.Errorf("%s; a log of more than %d rows is read in pieces, "+
		"and must keep each run's rows together: sort it by run", scattered, limit/r.rowCost())
	if err := r.loadWhole(ctx, limit, tooLarge); err != nil {
		return err
	}
	watch(r.whole, true)
	return nil
}

// survey reads a log once. It stops to describe a run whose rows lie apart, since that makes the census meaningless.
func (r *reader) survey(ctx context.Context, watch watcher) (scattered string, err error) {
	r.census = newCensus()
	seen, rows := idSet{}, 0
	var fault error
	for f, err := range r.rawFrames(ctx) {
		if err != nil {
			return "", err
		}
		for _, own := range f.runs {
			if !seen.add(own.id) {
				return fmt.Sprintf("%s: run %s also has rows much earlier", f.place(own.Lo), own.name()), nil
			}
		}
		first := rows == 0
		rows += f.rows()
		r.whole = nil
		if first {
			r.whole = f
		}
		if fault == nil {
			r.marks = append(r.marks, mark{f.start, *r.census})
			fault = r.regular(f, r.census)
		}
		if fault == nil {
			watch(f, first)
		}
		progress.Report(ctx, "reading rows", rows, -1)
	}
	if fault == nil && r.census.runs == 0 {
		return "", table.EmptyError(r.header.Path)
	}
	return "", fault
}

// loadWhole makes one frame of the log, unless it has more than limit values.
func (r *reader) loadWhole(ctx context.Context, limit int, tooLarge error) error {
	all := table.Joiner{Most: limit / r.rowCost()}
	for b, err := range r.batches(ctx) {
		if err != nil {
			return err
		}
		all.Add(b)
		if all.Rows*r.rowCost() > limit {
			return tooLarge
		}
	}
	r.census = newCensus()
	if all.Rows > 0 {
		r.whole = frameOf(all.Batch())
		if err := r.regular(r.whole, r.census); err != nil {
			return err
		}
	}
	if r.census.runs == 0 {
		return table.EmptyError(r.header.Path)
	}
	return nil
}

// frames yields the log on an even step.
func (r *reader) frames(ctx context.Context) iter.Seq2[*frame, error] {
	if r.whole != nil {
		return seq.Of([]*frame{r.whole})
	}
	return seq.Produce(func(emit func(*frame) bool) error {
		again := r.start.before.resumed()
		for f, err := range r.rawFrames(ctx) {
			if err == nil {
				err = r.regular(f, again)
			}
			if err != nil || len(f.runs) > 0 && !emit(f) {
				return err
			}
		}
		if again.rows != r.census.rows {
			return r.errorf("%v", errChanged)
		}
		return nil
	})
}

// rawFrames cuts the table between runs, into frames of about blockValues. Each lasts until the next is asked for.
func (r *reader) rawFrames(ctx context.Context) iter.Seq2[*frame, error] {
	return seq.Produce(func(emit func(*frame) bool) error {
		open := framer{Joiner: table.Joiner{Most: r.blockValues / r.rowCost()}, start: r.start.cursor}
		for b, err := range r.batches(ctx) {
			if err != nil {
				return err
			}
			switch row := open.runStart(b); {
			case b.Index == r.start.batch && r.start.row > 0:
				_, b = b.Cut(min(r.start.row, b.Rows-1))
			case open.Rows*r.rowCost() >= r.blockValues && row < b.Rows:
				f, rest := open.close(b, row)
				if !emit(f) {
					return nil
				}
				b = rest
			}
			if (open.Rows+b.Rows)*r.rowCost() > 2*MaxValues {
				return fmt.Errorf("%s: one run or batch has more than %d values; split it", b.Place(b.Rows-1), MaxValues)
			}
			open.add(b)
		}
		if open.Rows > 0 {
			emit(open.frame())
		}
		return nil
	})
}

// A framer gathers the rows of a frame that begins at start, the latest of which belong to the run last.
type framer struct {
	table.Joiner
	start cursor
	last  trajectory.ID
}

func (o *framer) add(b *table.Batch) {
	o.last = b.Labels[0].At(b.Rows - 1)
	o.Add(b)
}

// runStart returns the first row of the next batch that is not of the last run.
func (o *framer) runStart(b *table.Batch) int {
	if runs := b.Labels[0]; runs.IDs[0] == o.last {
		return runs.Ends[0]
	}
	return 0
}

// close ends the frame before a row of the next batch, and returns it and the rest of that batch.
func (o *framer) close(b *table.Batch, row int) (*frame, *table.Batch) {
	next := cursor{b.Index, row}
	if row > 0 {
		var head *table.Batch
		head, b = b.Cut(row)
		o.Add(head)
	}
	f := o.frame()
	o.start = next
	return f, b
}

func (o *framer) frame() *frame {
	f := frameOf(o.Batch())
	f.start = o.start
	return f
}

func (r *reader) source() (trajectory.Source, error) {
	if r.whole == nil {
		return &Stream{r}, nil
	}
	set, err := r.assemble(r.whole, 0)
	if err != nil {
		return nil, err
	}
	return set, nil
}
