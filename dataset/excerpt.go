package dataset

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"iter"
	"slices"

	"example.com/planner/dataset/internal/seq"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/trajectory"
)

// An excerpt is the runs of a stream from lo up to hi, and what a reader must know to begin among them.
type excerpt struct {
	schema             Schema
	bytes              int64
	steps, blockValues int
	lo, hi             int
	// start is of the frame that holds the run lo, and census of the whole log.
	start  mark
	census census
}

// fields lists what is encoded.
func (e *excerpt) fields() []any {
	own := []any{&e.schema, &e.bytes, &e.steps, &e.blockValues, &e.lo, &e.hi, &e.start.batch, &e.start.row}
	return slices.Concat(own, e.start.before.fields(), e.census.fields())
}

// File returns the path of the log if it can be read in excerpts, and otherwise "". That takes
// one Arrow or Parquet file with a run column, and no run so long that it was cut into pieces.
func (s *Stream) File() string {
	r := s.r
	if !r.header.CanSkip || r.run == table.None || s.Len() != r.census.runs {
		return ""
	}
	return r.header.Path
}

// Excerpt describes the runs from lo up to hi, in the order of Blocks, for ReadExcerpt of the same version.
func (s *Stream) Excerpt(lo, hi int) ([]byte, error) {
	r := s.r
	if s.File() == "" || lo < 0 || hi <= lo || hi > s.Len() {
		return nil, r.errorf("it has no excerpt of the runs from %d up to %d", lo, hi)
	}
	next, _ := slices.BinarySearchFunc(r.marks, lo+1, func(m mark, run int) int { return m.before.runs - run })
	e := excerpt{r.schema, r.header.Bytes, r.steps, r.blockValues, lo, hi, r.marks[next-1], *r.census}
	var data bytes.Buffer
	encoder := gob.NewEncoder(&data)
	for _, field := range e.fields() {
		if err := encoder.Encode(field); err != nil {
			return nil, err
		}
	}
	return data.Bytes(), nil
}

// ReadExcerpt yields the runs that Stream.Excerpt described, perhaps in another process, without reading the others.
func (l *Log) ReadExcerpt(ctx context.Context, data []byte) iter.Seq2[*trajectory.Set, error] {
	return seq.Produce(func(emit func(*trajectory.Set) bool) error {
		var e excerpt
		decoder := gob.NewDecoder(bytes.NewReader(data))
		for _, field := range e.fields() {
			if err := decoder.Decode(field); err != nil {
				return fmt.Errorf("the bytes are not an excerpt of a log: %w", err)
			}
		}
		if l.table.Describe().Bytes != e.bytes {
			return fmt.Errorf("%s: %w", l.Name(), errChanged)
		}
		r, err := l.newReader(ctx, e.schema, learning)
		if err != nil {
			return err
		}
		r.steps, r.blockValues, r.start, r.census = e.steps, e.blockValues, e.start, &e.census
		return e.read(ctx, r, emit)
	})
}

func (e *excerpt) read(ctx context.Context, r *reader, emit func(*trajectory.Set) bool) error {
	first := e.start.before.runs
	for block, err := range (&Stream{r}).Blocks(ctx) {
		if err != nil {
			return err
		}
		lo, hi := max(e.lo-first, 0), min(e.hi-first, block.Len())
		first += block.Len()
		if lo >= hi {
			break
		}
		if hi-lo < block.Len() {
			block = block.Select(table.Span(lo, hi))
		}
		if !emit(block) || first >= e.hi {
			return nil
		}
	}
	return r.errorf("%v", errChanged)
}
