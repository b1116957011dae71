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

// Slots of Message, in Arrow's Message.fbs.
const (
	messageVersion = iota
	messageKind
	messageContent
	messageBodyLength
)

// A message is metadata, and where its body lies. A stream's end marker has no content.
type message struct {
	kind      ipc.MessageType
	content   *flat
	body, end int64
}

func readMessage(file *blob.Blob, at int64) *message {
	if at == file.Size {
		damage.Malformed("the stream has no end marker")
	}
	length := file.BytesAt(at, 4)
	if at += 4; string(length) == Continuation { // files from before 2019 have none
		length, at = file.BytesAt(at, 4), at+4
	}
	size := int64(binary.LittleEndian.Uint32(length))
	if size == 0 {
		return &message{end: at}
	}
	m, body := flatRoot(file.BytesAt(at, size)), at+size
	file.Require(body, m.int64(messageBodyLength))
	return &message{ipc.MessageType(m.uint8(messageKind)), m.table(messageContent), body, body + m.int64(messageBodyLength)}
}

// finishMessage wraps the content that b has built into a message for the Arrow module.
func finishMessage(b *flatbuffers.Builder, kind ipc.MessageType, content flatbuffers.UOffsetT, body []byte) *ipc.Message {
	b.StartObject(messageBodyLength)
	b.PrependInt16Slot(messageVersion, int16(ipc.MetadataV5), 0)
	b.PrependByteSlot(messageKind, byte(kind), 0)
	b.PrependUOffsetTSlot(messageContent, content, 0)
	b.Finish(b.EndObject())
	return ipc.NewMessage(memory.NewBufferBytes(b.FinishedBytes()), memory.NewBufferBytes(body))
}

// A queue feeds messages to one of the module's readers.
type queue []*ipc.Message

func (q *queue) Message() (*ipc.Message, error) {
	if len(*q) == 0 {
		return nil, io.ErrUnexpectedEOF
	}
	m := (*q)[0]
	*q = (*q)[1:]
	return m, nil
}

func (*queue) Retain()  {}
func (*queue) Release() {}
