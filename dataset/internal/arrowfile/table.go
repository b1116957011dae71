// Package arrowfile reads and writes Arrow's IPC file and stream formats.
//
// The Arrow module decodes them. It allocates whatever a file claims to hold, which ends the program if that is
// a hundred gigabytes, so this package hands it the messages, and checks the lengths in them first.
package arrowfile

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"example.com/planner/dataset/internal/blob"
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/seq"
	"example.com/planner/dataset/internal/table"
)

// Magic begins and ends a file. A stream begins with Continuation, as each message does.
const (
	Magic        = "ARROW1"
	Continuation = "\xff\xff\xff\xff"
)

// Slots of Footer, and the size of a Block, in Arrow's File.fbs.
const footerSchema, footerDictionaries, footerBatches, blockBytes = 1, 2, 3, 24

type ipcTable struct {
	*table.Header
	file   *blob.Blob
	schema *Schema
	// dictionaries and records list the messages after the schema.
	dictionaries []int64
	records      []record
	// rows and spans count those of all records.
	rows, spans int
}

// A record is a record batch: where its message lies, and how many dictionaries, rows and spans come before it.
type record struct {
	at                         int64
	dictionaries, first, spans int
}

// Open reads the schema of a file or stream, and finds its messages.
func Open(file *blob.Blob) (_ table.Table, err error) {
	defer damage.Catch(file.Path, &err)
	t := &ipcTable{Header: &table.Header{Path: file.Path, Bytes: file.Size, CanSkip: true}, file: file}
	if file.StartsWith(Magic) {
		footer := flatRoot(file.Footer(Magic))
		t.Format, t.schema = "Arrow file", parseSchema(footer.table(footerSchema))
		blocks := slices.Concat(footer.vector(footerDictionaries, blockBytes), footer.vector(footerBatches, blockBytes))
		for _, block := range blocks {
			t.list(footer.GetInt64(block))
		}
	} else {
		metadata, _, next := readMessage(file, 0)
		t.Format, t.schema = "Arrow stream", parseSchema(flatRoot(metadata).table(messageContent))
		for next != 0 {
			next = t.list(next)
		}
	}
	t.Problem = t.schema.Problem
	for _, leaf := range t.schema.Leaves {
		t.Fields = append(t.Fields, leaf.Field)
	}
	return t, nil
}

// list notes the message at an offset. It returns that of the next, or 0 at the end of a stream.
func (t *ipcTable) list(at int64) (next int64) {
	metadata, body, end := readMessage(t.file, at)
	switch {
	case metadata == nil && end != t.file.Size:
		damage.Malformed("there are bytes after an end marker")
	case metadata == nil:
		return 0
	case end < body:
		damage.Malformed("a batch has a negative size")
	}
	if message := flatRoot(metadata); message.GetByteSlot(slot(messageKind), 0) == byte(ipc.MessageDictionaryBatch) {
		t.dictionaries = append(t.dictionaries, at)
	} else {
		t.records = append(t.records, record{at, len(t.dictionaries), t.rows, t.spans})
		rows := int(message.table(messageContent).GetInt64Slot(slot(batchRows), 0))
		t.rows += rows
		t.spans += (rows + table.BatchRows - 1) / table.BatchRows
	}
	return end
}

// A span is some rows of a record, which has first rows before it.
type span struct {
	arrow.Record
	first, lo, hi int
}

func (t *ipcTable) Batches(ctx context.Context, want table.Request) iter.Seq2[*table.Batch, error] {
	uses := map[int]int{}
	for _, field := range want.Fields() {
		uses[field]++
	}
	return seq.Map(ctx, t.spansFrom(ctx, want.Skip), func(s span) (b *table.Batch, err error) {
		defer damage.Catch(t.Path, &err)
		place := table.RowsFrom(t.Path, s.first+s.lo)
		b, err = table.Decode(t.Header, want, s.hi-s.lo, place, func(field int, c *table.Column) {
			leaf := &t.schema.Leaves[field]
			a := s.Column(leaf.path[0])
			if a.DataType().ID() == arrow.FLOAT64 && uses[field] == 1 && !c.IsNames() { // its buffer is the column
				c.Values = valuesOf[float64](a)[s.lo:s.hi:s.hi]
				markNulls(c.Values, a, s.lo)
			} else {
				leaf.readSpan(c, a, s.lo, s.hi, leaf.path[1:], 0)
			}
		})
		b.Expected = t.rows
		return b, err
	})
}

// spansFrom unpacks the records on all cores, cuts the large ones, and leaves out the first spans.
func (t *ipcTable) spansFrom(ctx context.Context, skip int) iter.Seq2[span, error] {
	wanted := t.records
	for skip > 0 && len(wanted) > 1 && wanted[1].spans <= skip {
		wanted = wanted[1:]
	}
	idle := make(chan *decoder, len(t.records))
	// A decoder cannot go back to an earlier dictionary, so they are handed out in the order of the records.
	decoders := seq.Produce(func(emit func(*decoder) bool) error {
		for _, r := range wanted {
			d := &decoder{}
			select {
			case d = <-idle:
			default:
			}
			d.queue = append(slices.Clip(t.dictionaries[d.dictionaries:r.dictionaries]), r.at)
			d.record = r
			if !emit(d) {
				break
			}
		}
		return nil
	})
	records := seq.Map(ctx, decoders, func(d *decoder) (span, error) {
		s, err := d.decode(t)
		s.lo = max(skip-d.spans, 0) * table.BatchRows
		if err == nil {
			idle <- d
		}
		return s, err
	})
	return seq.Produce(func(emit func(span) bool) error {
		for all, err := range records {
			if err != nil {
				return err
			}
			for lo := all.lo; lo < all.hi; lo += table.BatchRows {
				if !emit(span{all.Record, all.first, lo, min(lo+table.BatchRows, all.hi)}) {
					return nil
				}
			}
		}
		return nil
	})
}

// A decoder is one of the module's readers, which is fed the dictionaries that it lacks and then a record.
type decoder struct {
	feed
	record
	reader *ipc.Reader
}

func (d *decoder) decode(t *ipcTable) (_ span, err error) {
	defer damage.Catch(t.Path, &err)
	if d.reader == nil {
		d.Allocator, d.file, d.schema = memory.DefaultAllocator, t.file, schemaMessage(t.schema.encoded)
		options := []ipc.Option{ipc.WithAllocator(&d.feed), ipc.WithEnsureNativeEndian(true)}
		d.reader = damage.Must(ipc.NewReaderFromMessageReader(&d.feed, options...))
	}
	if !d.reader.Next() {
		return span{}, cmp.Or[error](d.fault, &damage.Error{Path: t.Path, Cause: errors.New("a batch does not decode")})
	}
	blob.Spare.Put(d.body)
	d.body = nil
	rows := d.reader.Record()
	rows.Retain()
	return span{rows, d.first, 0, int(rows.NumRows())}, nil
}
