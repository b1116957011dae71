package dataset

import (
	"cmp"
	"fmt"
)

// problemKey is the metadata key that holds a problem's YAML.
const problemKey = "planner.problem"

// An ipcLayout is how an Arrow type arranges its buffers.
type ipcLayout uint8

const (
	layoutOther ipcLayout = iota
	layoutNull
	layoutFixed
	layoutBits
	layoutText
	layoutTextView
	layoutList
	layoutListView
	layoutFixedList
	layoutStruct
	layoutRunEnds
	layoutDictionary
)

// An ipcType is a node of an Arrow schema.
type ipcType struct {
	name, typeName string
	layout         ipcLayout
	kind           kind
	scalar         scalar // of the values, the offsets, or a dictionary's indices
	listSize       int
	buffers        int
	children       []*ipcType
	values         *ipcType // of a dictionary
	dictionary     int64
}

// An ipcSchema is a tree of types. Each field of the table is a path from a top-level node to a leaf.
type ipcSchema struct {
	roots        []*ipcType
	fields       []field
	paths        [][]*ipcType
	dictionaries map[int64]*ipcType
	problem      []byte
	visits       int
}

func parseIPCSchema(schema *flat) *ipcSchema {
	if schema.int16(0, 0) != 0 {
		panic(unsupportedError("it is big-endian; write it again on a little-endian machine"))
	}
	s := &ipcSchema{dictionaries: map[int64]*ipcType{}}
	for _, f := range schema.tables(1) {
		root := s.parseField(f, 0)
		s.roots = append(s.roots, root)
		s.addFields(root, field{name: root.name}, nil)
	}
	for _, entry := range schema.tables(2) {
		if entry.text(0) == problemKey {
			s.problem = entry.vector(1, 1)
		}
	}
	return s
}

// countNode bounds the work on a schema, whose nodes may refer to one another. Each is visited twice.
func (s *ipcSchema) countNode(depth int) {
	if s.visits++; s.visits > 2*MaxColumns || depth > maxNesting {
		panic(unsupportedError(fmt.Sprintf("it has more than %d columns, or types nested deeper than %d; export fewer columns", MaxColumns, maxNesting)))
	}
}

func (s *ipcSchema) parseField(f *flat, depth int) *ipcType {
	s.countNode(depth)
	t := parseIPCType(f.uint8(2), f.table(3))
	t.name = f.text(0)
	for _, child := range f.tables(5) {
		t.children = append(t.children, s.parseField(child, depth+1))
	}
	encoding := f.table(4)
	if encoding == nil {
		return t
	}
	index := scalar{width: 4}
	if indexType := encoding.table(1); indexType != nil {
		index = parseIPCType(ipcInt, indexType).scalar
	}
	id := encoding.int64(0)
	s.dictionaries[id] = cmp.Or(s.dictionaries[id], t) // columns may share a dictionary
	return &ipcType{name: t.name, layout: layoutDictionary, scalar: index, buffers: 2, values: s.dictionaries[id], dictionary: id}
}

// The members of the Type union, in Arrow's Schema.fbs.
const (
	ipcNull = iota + 1
	ipcInt
	ipcFloat
	ipcBinary
	ipcUTF8
	ipcBool
	ipcDecimal
	ipcDate
	ipcTime
	ipcTimestamp
	ipcInterval
	ipcList
	ipcStruct
	ipcUnion
	ipcFixedBinary
	ipcFixedList
	ipcMap
	ipcDuration
	ipcLargeBinary
	ipcLargeUTF8
	ipcLargeList
	ipcRunEnds
	ipcBinaryView
	ipcUTF8View
	ipcListView
	ipcLargeListView
)

var plainIPCTypes = map[int]ipcType{
	ipcNull:          {typeName: "null", layout: layoutNull, kind: numeric},
	ipcBool:          {typeName: "bool", layout: layoutBits, kind: numeric, buffers: 2},
	ipcUTF8:          {typeName: "text", layout: layoutText, kind: textual, buffers: 3, scalar: scalar{width: 4}},
	ipcLargeUTF8:     {typeName: "text", layout: layoutText, kind: textual, buffers: 3, scalar: scalar{width: 8}},
	ipcUTF8View:      {typeName: "text", layout: layoutTextView, kind: textual, buffers: 2},
	ipcBinary:        {typeName: "binary", buffers: 3},
	ipcLargeBinary:   {typeName: "binary", buffers: 3},
	ipcBinaryView:    {typeName: "binary", layout: layoutTextView, buffers: 2},
	ipcFixedBinary:   {typeName: "binary", buffers: 2},
	ipcInterval:      {typeName: "interval", buffers: 2},
	ipcMap:           {typeName: "map", buffers: 2},
	ipcStruct:        {typeName: "struct", layout: layoutStruct, buffers: 1},
	ipcRunEnds:       {layout: layoutRunEnds},
	ipcList:          {layout: layoutList, buffers: 2, scalar: scalar{width: 4}},
	ipcLargeList:     {layout: layoutList, buffers: 2, scalar: scalar{width: 8}},
	ipcListView:      {layout: layoutListView, buffers: 3, scalar: scalar{width: 4}},
	ipcLargeListView: {layout: layoutListView, buffers: 3, scalar: scalar{width: 8}},
}

func parseIPCType(id int, detail *flat) *ipcType {
	if t, ok := plainIPCTypes[id]; ok {
		return &t
	}
	fixed := func(k kind, typeName string, s scalar) *ipcType {
		if !s.valid() {
			malformed("a column has the impossible type %v", s)
		}
		return &ipcType{typeName: cmp.Or(typeName, s.String()), layout: layoutFixed, kind: k, scalar: s, buffers: 2}
	}
	switch id {
	case ipcInt:
		return fixed(numeric, "", scalar{class: [...]scalarClass{unsigned, signed}[detail.uint8(1)], width: detail.int32(0, 0) / 8})
	case ipcFloat:
		return fixed(numeric, "", scalar{class: floating, width: 2 << detail.int16(0, 0)})
	case ipcDecimal:
		return fixed(numeric, "", scalar{class: decimal, width: detail.int32(2, 128) / 8, exponent: -detail.int32(1, 0)})
	case ipcDate:
		return fixed(clock, "date", [...]scalar{{width: 4, seconds: 86400}, {width: 8, exponent: -3}}[detail.int16(0, 1)])
	case ipcTime:
		return fixed(clock, "time", scalar{width: detail.int32(1, 32) / 8, exponent: -3 * detail.int16(0, 1)})
	case ipcTimestamp:
		return fixed(clock, "timestamp", scalar{width: 8, exponent: -3 * detail.int16(0, 0)})
	case ipcDuration:
		return fixed(clock, "duration", scalar{width: 8, exponent: -3 * detail.int16(0, 1)})
	case ipcFixedList:
		return &ipcType{layout: layoutFixedList, buffers: 1, listSize: detail.int32(0, 0)}
	case ipcUnion:
		return &ipcType{typeName: "union", buffers: 1 + detail.int16(0, 0)}
	}
	malformed("a column has the unknown type %d", id)
	return nil
}

// addFields adds the leaves under t. A struct's members are named parent.member.
func (s *ipcSchema) addFields(t *ipcType, f field, path []*ipcType) {
	path = append(path[:len(path):len(path)], t)
	s.countNode(len(path))
	switch t.layout {
	case layoutStruct:
		parent := f.name
		for _, child := range t.children {
			f.name = parent + "." + child.name
			s.addFields(child, f, path)
		}
	case layoutList, layoutListView, layoutFixedList:
		f.depth++
		s.addFields(t.children[0], f, path)
	case layoutRunEnds:
		s.addFields(t.children[1], f, path)
	case layoutDictionary:
		s.addFields(t.values, f, path)
	default:
		f.kind, f.typeName = t.kind, t.typeName
		s.fields, s.paths = append(s.fields, f), append(s.paths, path)
	}
}
