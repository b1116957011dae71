package dataset

import (
	"context"
	"fmt"
	"iter"

	"example.com/planner/dataset/internal/phrase"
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
func (s *Stream) Len() int { return s.r.census.runs }

// Steps returns the horizon of every block.
func (s *Stream) Steps() int { return s.r.steps }

// Blocks yields the runs in the order of the log, sorted by ID within each block.
func (s *Stream) Blocks(ctx context.Context) iter.Seq2[*trajectory.Set, error] {
	return seq.Produce(func(emit func(*trajectory.Set) bool) error {
		for f, err := range s.r.frames(ctx) {
			if err != nil {
				return err
			}
			block, err := s.r.assemble(ctx, f)
			if err != nil || !emit(block) {
				return err
			}
		}
		return nil
	})
}

// A watcher sees each frame while a log's census is taken. first says that any earlier ones are void.
type watcher func(f *frame, first bool) error

func unwatched(*frame, bool) error { return nil }

// prepare takes the census of a log, and keeps it whole if it is small.
func (r *reader) prepare(ctx context.Context, watch watcher) error {
	scattered, err := r.survey(ctx, watch)
	if scattered == "" {
		return err
	}
	if fits, err := r.loadWhole(ctx, scatteredBlocks*r.blockValues); err != nil {
		return err
	} else if fits {
		return watch(r.whole, true)
	}
	return fmt.Errorf("%s; a log of more than %d rows is read in pieces, and must keep each run's rows together: sort it by run",
		scattered, scatteredBlocks*r.blockValues/r.rowCost())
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
		first, only := rows == 0, rows == 0 && f.last
		rows += f.rows()
		for run := 0; run < len(f.ids) && !only; run++ {
			if !seen.add(f.ids[run]) {
				return fmt.Sprintf("%s: run %v also has rows much earlier", f.place(f.starts[run]), phrase.Abridge(f.ids[run].String())), nil
			}
		}
		if fault == nil {
			if f, fault = r.regular(ctx, f, r.census); fault == nil {
				fault = watch(f, first)
			}
			if only {
				r.whole = f
			}
		}
		progress.Report(ctx, "reading rows", rows, -1)
	}
	if rows == 0 {
		return "", table.EmptyError(r.path)
	}
	return "", fault
}

// frames yields the log on a fixed step.
func (r *reader) frames(ctx context.Context) iter.Seq2[*frame, error] {
	if r.whole != nil {
		return seq.Of([]*frame{r.whole})
	}
	return seq.Produce(func(emit func(*frame) bool) error {
		runs := 0
		for f, err := range r.rawFrames(ctx) {
			if err == nil && r.schema.Resample > 0 {
				f, err = r.resampled(f)
			}
			if err != nil || !emit(f) {
				return err
			}
			runs += len(f.ids)
		}
		if runs != r.census.runs {
			return fmt.Errorf("%s: it changed while it was being read; try again once it is complete", r.path)
		}
		return nil
	})
}

// rawFrames cuts the table between runs, into frames of about blockValues.
func (r *reader) rawFrames(ctx context.Context) iter.Seq2[*frame, error] {
	return seq.Produce(func(emit func(*frame) bool) (err error) {
		w := &window{}
		flush := func(last bool) bool {
			var f *frame
			if f, err = w.sorted(ctx, r.orderIndex()); err != nil {
				return false
			}
			w, f.last = &window{}, last
			return emit(f)
		}
		for in, fault := range r.batches(ctx) {
			if fault != nil {
				return fault
			}
			if w.rows*r.rowCost() >= r.blockValues {
				head, rest, fault := w.finishRun(ctx, in, len(r.variables))
				if fault != nil {
					return fault
				}
				if w.add(head); rest.Rows() > 0 && !flush(false) {
					return err
				}
				in = rest
			}
			if w.add(in); w.rows*r.rowCost() > 2*table.MaxValues {
				return fmt.Errorf("%s: one run or batch has more than %d values; split it", w.place(w.rows-1), table.MaxValues)
			}
		}
		if w.rows > 0 {
			flush(true)
		}
		return err
	})
}

func (r *reader) source(ctx context.Context) (trajectory.Source, error) {
	if r.whole == nil {
		return &Stream{r}, nil
	}
	set, err := r.assemble(ctx, r.whole)
	if err != nil {
		return nil, err
	}
	return set, nil
}
