package arrowfile

import (
	"encoding/binary"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"

	"example.com/planner/dataset/internal/blob"
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/table"
)

// Slots of Message, RecordBatch and DictionaryBatch, in Arrow's Message.fbs.
const (
	messageVersion, messageKind, messageContent, messageBodyLength = 0, 1, 2, 3
	batchRows, batchVariadicCounts, dictionaryData                 = 0, 4, 1
)

// readMessage returns the metadata at an offset, or nil for a stream's end marker, and the range of its body.
func readMessage(file *blob.Blob, at int64) (metadata []byte, body, end int64) {
	if at == file.Size {
		damage.Malformed("the stream has no end marker")
	}
	length := file.BytesAt(at, blob.LengthBytes)
	at += blob.LengthBytes
	if string(length) == Continuation { // files from before 2019 have none
		length = file.BytesAt(at, blob.LengthBytes)
		at += blob.LengthBytes
	}
	size := int64(binary.LittleEndian.Uint32(length))
	if size == 0 {
		return nil, at, at
	}
	metadata = file.BytesAt(at, size)
	return metadata, at + size, at + size + flatRoot(metadata).GetInt64Slot(slot(messageBodyLength), 0)
}

// schemaMessage wraps a schema, wherever it was found, as the message that begins a stream.
func schemaMessage(schema flat) *ipc.Message {
	b := flatbuffers.NewBuilder(len(schema.Bytes))
	start := b.CreateByteVector(schema.Bytes) - flatbuffers.SizeUOffsetT // a builder counts from the end
	b.StartObject(messageBodyLength)
	b.PrependInt16Slot(messageVersion, int16(ipc.MetadataV5), 0)
	b.PrependByteSlot(messageKind, byte(ipc.MessageSchema), 0)
	b.PrependUOffsetTSlot(messageContent, start-schema.Pos, 0)
	b.Finish(b.EndObject())
	return ipc.NewMessage(memory.NewBufferBytes(b.FinishedBytes()), memory.NewBufferBytes(nil))
}

// A feed gives the module's reader a schema, then some messages of a file, and the memory to decode them in.
type feed struct {
	memory.Allocator
	file   *blob.Blob
	schema *ipc.Message
	// queue holds the offsets of the next messages. body is that of the last, which the reader copies from.
	queue []int64
	body  []byte
	// fault is why the feed stopped the reader, which would tell it only as text.
	fault error
}

func (*feed) Retain()  {}
func (*feed) Release() {}

func (f *feed) Message() (m *ipc.Message, err error) {
	defer func() { f.fault = err }()
	defer damage.Catch(f.file.Path, &err)
	if f.schema != nil {
		m, f.schema = f.schema, nil
		return m, nil
	}
	metadata, body, end := readMessage(f.file, f.queue[0])
	f.queue, f.body = f.queue[1:], f.file.BytesAt(body, end-body)
	m = ipc.NewMessage(memory.NewBufferBytes(metadata), memory.NewBufferBytes(f.body))
	batch := flatRoot(metadata).table(messageContent)
	if m.Type() == ipc.MessageDictionaryBatch {
		batch = batch.table(dictionaryData)
	}
	for _, count := range batch.vector(batchVariadicCounts, flatbuffers.SizeInt64) {
		if batch.GetUint64(count) > uint64(len(metadata)) {
			damage.Malformed("a column claims more buffers than there are")
		}
	}
	return m, nil
}

// Allocate refuses a buffer that the file could not hold, even compressed.
func (f *feed) Allocate(size int) []byte {
	if !f.file.CanHold(int64(size)) {
		f.fault = f.file.TooLargeError(int64(size))
		panic(f.fault)
	}
	const numberBytes = 8
	numbers := table.Spare.Get((size + numberBytes - 1) / numberBytes)
	clear(numbers)
	return arrow.GetBytes(numbers)[:size]
}
