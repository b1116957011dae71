package parquetfile

import (
	"bytes"
	"context"

	"github.com/apache/thrift/lib/go/thrift"

	"example.com/planner/dataset/internal/blob"
	"example.com/planner/dataset/internal/damage"
)

// boundedThrift reads from data, and refuses a list or text that claims to be longer than it.
func boundedThrift(data []byte) (thrift.TProtocol, *bytes.Buffer) {
	unread := bytes.NewBuffer(data)
	limits := &thrift.TConfiguration{MaxMessageSize: int32(min(len(data), blob.MaxBufferBytes))}
	return thrift.NewTCompactProtocolConf(&thrift.TMemoryBuffer{Buffer: unread}, limits), unread
}

// readThrift sets a pointer to one of the Parquet library's generated structs, whose types cannot be named outside it.
func readThrift[T any, Pointer interface {
	*T
	thrift.TStruct
}](into *Pointer, data []byte) {
	p, _ := boundedThrift(data)
	*into = new(T)
	damage.Check((*into).Read(context.Background(), p))
}

// thriftInts returns the 32-bit integers and truth values of a struct by field number, and
// those of the struct within it. It is for page headers, which the library does not export.
func thriftInts(p thrift.TProtocol, outermost bool) (own, inner map[int16]int) {
	ctx, own := context.Background(), map[int16]int{}
	damage.Must(p.ReadStructBegin(ctx))
	for {
		_, t, id, err := p.ReadFieldBegin(ctx)
		switch damage.Check(err); {
		case t == thrift.STOP:
			return damage.Must(own, p.ReadStructEnd(ctx)), inner
		case t == thrift.I32:
			own[id] = int(damage.Must(p.ReadI32(ctx)))
		case t == thrift.BOOL:
			if own[id] = 0; damage.Must(p.ReadBool(ctx)) {
				own[id] = 1
			}
		case t == thrift.STRUCT && outermost:
			inner, _ = thriftInts(p, false)
		default:
			damage.Check(p.Skip(ctx, t))
		}
	}
}
