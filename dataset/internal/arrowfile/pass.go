package arrowfile

import (
	"bytes"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"

	"example.com/planner/dataset/internal/blob"
	"example.com/planner/dataset/internal/columnar"
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/mem"
	"example.com/planner/dataset/internal/table"
)

// Slots of DictionaryBatch, in Arrow's Message.fbs.
const (
	dictionaryID = iota
	dictionaryData
	dictionaryIsDelta
)

// A pass is a position in a table, and the decoders of the fields that are wanted.
type pass struct {
	*ipcTable
	decoders map[int]*sync.Pool // by field
	passed   int
	last     *message
	// dictionaries has those in force, in the order of the file. It is replaced, never changed.
	dictionaries []*dictionary
}

type dictionary struct {
	*record
	id      int64
	isDelta bool
	ordinal int // among the messages
}

func newPass(t *ipcTable, want table.Request) *pass {
	p := &pass{ipcTable: t, decoders: map[int]*sync.Pool{}}
	for _, field := range want.Fields() {
		p.decoders[field] = &sync.Pool{}
	}
	return p
}

// nextRecord returns the next record batch, or nil at the end, and how many of its rows to read at a time.
func (p *pass) nextRecord() (_ *record, partRows int, err error) {
	defer damage.Catch(p.Path, &err)
	for {
		if p.last = p.following(p.passed, p.last); p.last == nil {
			return nil, 0, nil
		}
		switch p.passed++; p.last.kind {
		case ipc.MessageRecordBatch:
			r := parseRecord(p.last, p.last.content, p.schema.nodes)
			for field := range p.decoders {
				if !r.canCut(p.schema.Leaves[field].nodes) {
					table.RequireBatch(r.rows)
					return r, r.rows, nil
				}
			}
			return r, table.BatchRows, nil
		case ipc.MessageDictionaryBatch:
			p.addDictionary(p.last)
		default:
			damage.Malformed("it has a message of the unexpected type %d", p.last.kind)
		}
	}
}

func (p *pass) addDictionary(m *message) {
	d := &dictionary{id: m.content.int64(dictionaryID), isDelta: m.content.uint8(dictionaryIsDelta) != 0, ordinal: p.passed}
	nodes, ok := p.schema.dictionaryNodes[d.id]
	if !ok {
		damage.Malformed("it has a dictionary that no column uses")
	}
	d.record = parseRecord(m, m.content.table(dictionaryData), nodes)
	if !d.isDelta {
		p.dictionaries = slices.DeleteFunc(slices.Clone(p.dictionaries), func(old *dictionary) bool { return old.id == d.id })
	}
	p.dictionaries = append(p.dictionaries, d)
}

// A decoder is one of the module's readers, for one field. It has been given the dictionaries up to an ordinal.
type decoder struct {
	// Allocator is the loan of the current call, or the heap for a field with dictionaries.
	memory.Allocator
	queue   queue
	reader  *ipc.Reader
	ordinal int
}

func newDecoder(t arrow.DataType) *decoder {
	var schema bytes.Buffer
	damage.Check(ipc.NewWriter(&schema, ipc.WithSchema(arrow.NewSchema([]arrow.Field{{Type: t}}, nil))).Close())
	d := &decoder{Allocator: memory.DefaultAllocator, queue: queue{damage.Must(ipc.NewMessageReader(&schema).Message())}}
	d.reader = damage.Must(ipc.NewReaderFromMessageReader(&d.queue, ipc.WithAllocator(d)))
	return d
}

// decode returns rows [lo, hi) of one field of a record. It is safe for concurrent use.
func (p *pass) decode(field int, dictionaries []*dictionary, r *record, lo, hi int, room *mem.Loan) columnar.Column {
	leaf := &p.schema.Leaves[field]
	d, _ := p.decoders[field].Get().(*decoder)
	if d == nil || len(dictionaries) > 0 && d.ordinal > dictionaries[len(dictionaries)-1].ordinal {
		d = newDecoder(leaf.alone)
	}
	if len(leaf.dictionaries) == 0 { // they would outlive the loan
		d.Allocator = room
	}
	for _, dictionary := range dictionaries {
		for id, use := range leaf.dictionaries { // the module numbers them from the outermost
			if dictionary.ordinal > d.ordinal && use.id == dictionary.id {
				d.queue, d.ordinal = append(d.queue, dictionary.message(p.file, id, use.nodes, room)), dictionary.ordinal
			}
		}
	}
	b := flatbuffers.NewBuilder(256)
	batch, body := r.load(b, p.file, leaf.nodes, lo, hi, room)
	d.queue = append(d.queue, finishMessage(b, ipc.MessageRecordBatch, batch, body))
	values := damage.Must(d.reader.Read()).Column(0)
	values.Retain()
	p.decoders[field].Put(d)
	return columnar.Column{Values: values, Scalar: leaf.Scalar}
}

// message returns some nodes of a dictionary, under another ID.
func (d *dictionary) message(file *blob.Blob, id int, nodes []int, room *mem.Loan) *ipc.Message {
	b := flatbuffers.NewBuilder(256)
	batch, body := d.load(b, file, nodes, 0, d.rows, room)
	b.StartObject(dictionaryIsDelta + 1)
	b.PrependInt64Slot(dictionaryID, int64(id), 0)
	b.PrependUOffsetTSlot(dictionaryData, batch, 0)
	b.PrependBoolSlot(dictionaryIsDelta, d.isDelta, false)
	return finishMessage(b, ipc.MessageDictionaryBatch, b.EndObject(), body)
}
