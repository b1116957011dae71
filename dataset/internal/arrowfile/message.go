package arrowfile

import (
	"encoding/binary"
	"io"

	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"

	"example.com/planner/dataset/internal/blob"
	"example.com/planner/dataset/internal/damage"
)

// Slots of Message, RecordBatch and DictionaryBatch, in Arrow's Message.fbs.
const (
	messageVersion, messageKind, messageContent, messageBodyLength = 0, 1, 2, 3
	batchVariadicCounts, dictionaryData                            = 4, 1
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

// A feed gives the module's reader a schema, then the messages of a file, and the memory to decode them in.
type feed struct {
	memory.Allocator
	file   *blob.Blob
	schema *ipc.Message
	// blocks holds the offsets of a file's remaining messages. A stream's follow one another from next on.
	blocks []int64
	next   int64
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
	at := f.next
	if len(f.blocks) > 0 {
		at, f.blocks = f.blocks[0], f.blocks[1:]
	} else if at == 0 {
		return nil, io.EOF
	}
	metadata, body, end := readMessage(f.file, at)
	if metadata == nil && end != f.file.Size {
		damage.Malformed("there are bytes after an end marker")
	} else if metadata == nil {
		return nil, io.EOF
	}
	if f.next != 0 {
		f.next = end
	}
	m = ipc.NewMessage(memory.NewBufferBytes(metadata), memory.NewBufferBytes(f.file.BytesAt(body, end-body)))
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
	return f.Allocator.Allocate(size)
}
