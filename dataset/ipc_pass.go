package dataset

import (
	"io"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
	arrowarray "github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
)

// An ipcPass is a position in a table. It shows the library only the top-level columns that are wanted.
type ipcPass struct {
	*ipcTable
	wanted []int // indices of roots, ascending
	at     int64
	passed int // messages
	// dictionaries has those in force, in the order of the file. It is replaced, never changed.
	dictionaries []*ipcDictionary
	decoders     sync.Pool
}

type ipcDictionary struct {
	*ipcRecord
	id      int64
	ordinal int
}

func newIPCPass(t *ipcTable, want request) *ipcPass {
	p := &ipcPass{ipcTable: t, at: t.first}
	for _, index := range slices.Concat(want.numbers, []int{want.label}) {
		if index != none {
			p.wanted = append(p.wanted, t.schema.columns[index].root)
		}
	}
	slices.Sort(p.wanted)
	p.wanted = slices.Compact(p.wanted)
	return p
}

func (p *ipcPass) wants(root int) bool {
	_, found := slices.BinarySearch(p.wanted, root)
	return found
}

// column returns the array that holds a field.
func (p *ipcPass) column(record arrow.Record, field int) arrow.Array {
	i, _ := slices.BinarySearch(p.wanted, p.schema.columns[field].root)
	return record.Column(i)
}

func (p *ipcPass) nextMessage() (m *ipcMessage) {
	if p.passed++; p.first > 0 {
		if m = p.message(p.at); m != nil {
			p.at = m.end
		}
	} else if p.passed <= len(p.blocks) {
		if m = p.message(p.blocks[p.passed-1]); m == nil {
			malformed("its footer points at no batch")
		}
	}
	return m
}

// nextRecord returns nil at the end.
func (p *ipcPass) nextRecord() (_ *ipcRecord, err error) {
	defer catchDamage(p.path, &err)
	for m := p.nextMessage(); m != nil; m = p.nextMessage() {
		switch m.kind {
		case ipc.MessageRecordBatch:
			return newIPCRecord(m, p.schema.types, p.wants), nil
		case ipc.MessageDictionaryBatch:
			p.addDictionary(m)
		default:
			malformed("it has a message of the unexpected type %d", m.kind)
		}
	}
	return nil, nil
}

func (p *ipcPass) addDictionary(m *ipcMessage) {
	id, isDelta := m.content().int64(0), m.content().uint8(2) != 0
	use, ok := p.schema.dictionaries[id]
	if !ok {
		malformed("it has a dictionary that no column uses")
	}
	if !slices.ContainsFunc(use.roots, p.wants) {
		return
	}
	kept := slices.DeleteFunc(slices.Clone(p.dictionaries), func(d *ipcDictionary) bool { return d.id == id && !isDelta })
	record := newIPCRecord(m, []arrow.DataType{use.values}, func(int) bool { return true })
	p.dictionaries = append(kept, &ipcDictionary{record, id, p.passed})
}

// An ipcDecoder is one of the library's readers, which has been given the dictionaries up to an ordinal.
type ipcDecoder struct {
	reader  *ipc.Reader
	queue   []*ipc.Message
	ordinal int
}

func newIPCDecoder(schema *ipc.Message) *ipcDecoder {
	d := &ipcDecoder{queue: []*ipc.Message{schema}}
	d.reader = must(ipc.NewReaderFromMessageReader(d))
	return d
}

// Message, Retain and Release make a decoder its reader's source.
func (d *ipcDecoder) Message() (*ipc.Message, error) {
	if len(d.queue) == 0 {
		return nil, io.ErrUnexpectedEOF
	}
	m := d.queue[0]
	d.queue = d.queue[1:]
	return m, nil
}
func (*ipcDecoder) Retain()  {}
func (*ipcDecoder) Release() {}

// decode returns rows [lo, hi) of a record. It is safe for concurrent use.
func (p *ipcPass) decode(dictionaries []*ipcDictionary, r *ipcRecord, lo, hi int) (_ arrow.Record, err error) {
	defer catchDamage(p.path, &err)
	d, _ := p.decoders.Get().(*ipcDecoder)
	if d == nil || len(dictionaries) > 0 && d.ordinal > dictionaries[len(dictionaries)-1].ordinal {
		d = newIPCDecoder(p.schema.message(p.wanted))
	}
	for _, dictionary := range dictionaries {
		if dictionary.ordinal > d.ordinal {
			d.queue, d.ordinal = append(d.queue, dictionary.load(p.file, new([]byte), 0, dictionary.rows)), dictionary.ordinal
		}
	}
	room := borrowBytes()
	defer returnBytes(room) // the reader copies what it needs
	d.queue = append(d.queue, r.load(p.file, room, lo, hi))
	record := must(d.reader.Read())
	record.Retain()
	for _, column := range record.Columns() {
		settle(column)
	}
	p.decoders.Put(d)
	return record, nil
}

// settle makes an array safe to share: the library builds a dictionary's values on first use, without a lock.
func settle(a arrow.Array) {
	switch a := a.(type) {
	case *arrowarray.Dictionary:
		settle(a.Dictionary())
	case *arrowarray.RunEndEncoded:
		settle(a.Values())
	case arrowarray.ListLike:
		settle(a.ListValues())
	case *arrowarray.Struct:
		for i := range a.NumField() {
			settle(a.Field(i))
		}
	}
}
