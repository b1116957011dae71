package dataset

import (
	"bytes"
	"context"

	"github.com/apache/thrift/lib/go/thrift"
)

// A thriftStruct holds a struct's members by field number: int64, string, []any or
// thriftStruct. Generated code would allocate whatever a damaged list claims to hold.
type thriftStruct map[int16]any

// parseThrift returns the struct at the start of data, and what follows it.
func parseThrift(data []byte) (s thriftStruct, rest []byte) {
	buffer := &thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(data)}
	limits := &thrift.TConfiguration{MaxMessageSize: int32(min(len(data), maxBufferBytes))}
	return thriftValue(thrift.NewTCompactProtocolConf(buffer, limits), thrift.STRUCT, 0).(thriftStruct), buffer.Bytes()
}

func thriftValue(p *thrift.TCompactProtocol, t thrift.TType, depth int) any {
	ctx := context.Background()
	if depth > maxNesting {
		malformed("its metadata is nested too deeply")
	}
	switch t {
	case thrift.BOOL:
		if must(p.ReadBool(ctx)) {
			return int64(1)
		}
		return int64(0)
	case thrift.BYTE:
		return int64(must(p.ReadByte(ctx)))
	case thrift.I16, thrift.I32, thrift.I64:
		return must(p.ReadI64(ctx))
	case thrift.DOUBLE:
		return must(p.ReadDouble(ctx))
	case thrift.STRING:
		return must(p.ReadString(ctx))
	case thrift.LIST:
		element, n, err := p.ReadListBegin(ctx)
		var list []any
		for range must(n, err) {
			list = append(list, thriftValue(p, element, depth+1))
		}
		return list
	case thrift.STRUCT:
		must(p.ReadStructBegin(ctx))
		for s := (thriftStruct{}); ; {
			_, member, id, err := p.ReadFieldBegin(ctx)
			if must(member, err) == thrift.STOP {
				return must(s, p.ReadStructEnd(ctx))
			}
			s[id] = thriftValue(p, member, depth+1)
		}
	}
	malformed("its metadata holds the unexpected type %v", t)
	return nil
}

// int returns an integer or truth value, or unset.
func (s thriftStruct) int(id int16, unset int) int {
	if n, ok := s[id].(int64); ok {
		return int(n)
	}
	return unset
}

func (s thriftStruct) text(id int16) string {
	text, _ := s[id].(string)
	return text
}

// member returns nil, which has no members, for an absent struct.
func (s thriftStruct) member(id int16) thriftStruct {
	member, _ := s[id].(thriftStruct)
	return member
}

func (s thriftStruct) members(id int16) []thriftStruct {
	list, _ := s[id].([]any)
	members := make([]thriftStruct, len(list))
	for i, element := range list {
		members[i], _ = element.(thriftStruct)
	}
	return members
}

// choice returns the field number of a union's value, or 0.
func (s thriftStruct) choice() (id int16) {
	for member := range s {
		id = max(id, member)
	}
	return id
}
