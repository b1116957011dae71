package dataset

import (
	"encoding/binary"

	flatbuffers "github.com/google/flatbuffers/go"
)

// flat reads a FlatBuffers table by slot number. The Arrow module keeps its
// generated accessors private, and they trust every length that they read.
type flat struct{ t flatbuffers.Table }

func flatRoot(data []byte) *flat {
	return &flat{flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}}
}

func vtableOffset(slot int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*slot) }

func (f *flat) uint8(slot int) int { return int(f.t.GetUint8Slot(vtableOffset(slot), 0)) }
func (f *flat) int16(slot, unset int) int {
	return int(f.t.GetInt16Slot(vtableOffset(slot), int16(unset)))
}
func (f *flat) int32(slot, unset int) int {
	return int(f.t.GetInt32Slot(vtableOffset(slot), int32(unset)))
}
func (f *flat) int64(slot int) int64 { return f.t.GetInt64Slot(vtableOffset(slot), 0) }
func (f *flat) at(slot int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(f.t.Offset(vtableOffset(slot)))
}

// table returns nil for an absent table.
func (f *flat) table(slot int) *flat {
	if f.at(slot) == 0 {
		return nil
	}
	return &flat{flatbuffers.Table{Bytes: f.t.Bytes, Pos: f.t.Indirect(f.t.Pos + f.at(slot))}}
}

// vector returns the bytes of a vector whose elements have the given size.
func (f *flat) vector(slot, size int) []byte {
	if f.at(slot) == 0 {
		return nil
	}
	start, n := int(f.t.Vector(f.at(slot))), f.t.VectorLen(f.at(slot))*size
	if start+n > len(f.t.Bytes) {
		malformed("a list in its metadata runs past the end")
	}
	return f.t.Bytes[start : start+n]
}

func (f *flat) text(slot int) string { return string(f.vector(slot, 1)) }

func (f *flat) tables(slot int) []*flat {
	tables := make([]*flat, len(f.vector(slot, 4))/4)
	for i := range tables {
		at := f.t.Vector(f.at(slot)) + flatbuffers.UOffsetT(4*i)
		tables[i] = &flat{flatbuffers.Table{Bytes: f.t.Bytes, Pos: f.t.Indirect(at)}}
	}
	return tables
}

// int64s returns a vector of structs made of the given number of 64-bit words.
func (f *flat) int64s(slot, words int) []int64 {
	data := f.vector(slot, 8*words)
	values := make([]int64, len(data)/8)
	for i := range values {
		values[i] = int64(binary.LittleEndian.Uint64(data[8*i:]))
	}
	return values
}
