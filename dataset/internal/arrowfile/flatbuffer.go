package arrowfile

import (
	flatbuffers "github.com/google/flatbuffers/go"

	"example.com/planner/dataset/internal/damage"
)

// flat reads a FlatBuffers table by slot number. The Arrow module keeps its generated accessors private.
type flat struct{ *flatbuffers.Table }

func flatRoot(data []byte) flat {
	return flat{&flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}}
}

// slot returns a field's place in a vtable, which begins with two sizes.
func slot(n int) flatbuffers.VOffsetT {
	return flatbuffers.VOffsetT((flatbuffers.VtableMetadataFields + n) * flatbuffers.SizeVOffsetT)
}

// at returns where a slot lies within the table, or 0 if it is absent.
func (f flat) at(n int) flatbuffers.UOffsetT { return flatbuffers.UOffsetT(f.Offset(slot(n))) }

func (f flat) table(n int) flat {
	return flat{&flatbuffers.Table{Bytes: f.Bytes, Pos: f.Indirect(f.Pos + f.at(n))}}
}

// vector returns where each element of a vector lies, and stops if one lies outside the metadata.
func (f flat) vector(n, size int) (elements []flatbuffers.UOffsetT) {
	if f.at(n) == 0 {
		return nil
	}
	start, length := int(f.Vector(f.at(n))), f.VectorLen(f.at(n))
	if start+length*size > len(f.Bytes) {
		damage.Malformed("a list in its metadata runs past the end")
	}
	for i := range length {
		elements = append(elements, flatbuffers.UOffsetT(start+i*size))
	}
	return elements
}

func (f flat) tables(n int) (tables []flat) {
	for _, at := range f.vector(n, flatbuffers.SizeUOffsetT) {
		tables = append(tables, flat{&flatbuffers.Table{Bytes: f.Bytes, Pos: f.Indirect(at)}})
	}
	return tables
}
