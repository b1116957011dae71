package arrowfile

import (
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"

	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/mem"
)

// flat reads a FlatBuffers table by slot number, to check Arrow's metadata before the library
// allocates what it asks for. The library keeps its generated accessors private.
type flat struct{ t flatbuffers.Table }

func flatRoot(data []byte) *flat {
	return &flat{flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}}
}

func vtableOffset(slot int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*slot) }

func (f *flat) uint8(slot int) int { return int(f.t.GetUint8Slot(vtableOffset(slot), 0)) }

func (f *flat) int32(slot int) int { return int(f.t.GetInt32Slot(vtableOffset(slot), 0)) }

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
		damage.Malformed("a list in its metadata runs past the end")
	}
	return f.t.Bytes[start : start+n]
}

func (f *flat) tables(slot int) []*flat {
	tables := make([]*flat, len(f.vector(slot, 4))/4)
	for i := range tables {
		at := f.t.Vector(f.at(slot)) + flatbuffers.UOffsetT(4*i)
		tables[i] = &flat{flatbuffers.Table{Bytes: f.t.Bytes, Pos: f.t.Indirect(at)}}
	}
	return tables
}

// int64s returns a vector of structs made of the given number of 64-bit words.
func (f *flat) int64s(slot, words int) []int64 { return mem.ViewAs[int64](f.vector(slot, 8*words)) }

// buildInt64s adds such a vector to b.
func buildInt64s(b *flatbuffers.Builder, values []int64, words int) flatbuffers.UOffsetT {
	b.StartVector(8*words, len(values)/words, 8)
	for _, v := range slices.Backward(values) {
		b.PrependInt64(v)
	}
	return b.EndVector(len(values) / words)
}
