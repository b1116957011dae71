package numpyfile

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/planner/dataset/internal/columnar"
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/mem"
	"example.com/planner/dataset/internal/notation"
	"example.com/planner/dataset/internal/phrase"
	"example.com/planner/dataset/internal/table"
)

// Magic begins an array.
const Magic = "\x93NUMPY"

// An npyArray is one NumPy array. Its first axis is the table's rows, and the others are lists.
type npyArray struct {
	open      func() io.Reader // at the start of the header
	shape     []int
	code      byte // NumPy's letter for the type
	scalar    columnar.Scalar
	bigEndian bool
	fortran   bool
}

var (
	npyType  = notation.LazyPattern(`'descr':\s*'([<>|=])([a-zA-Z])(\d*)(?:\[(\w+)\])?'`)
	npyShape = notation.LazyPattern(`'shape':\s*\(([\d,L ]*)\)`)
	npyUnits = map[string]columnar.Scalar{
		"D": {Seconds: 86400}, "h": {Seconds: 3600}, "m": {Seconds: 60}, "s": {},
		"ms": {Exponent: -3}, "us": {Exponent: -6}, "ns": {Exponent: -9},
	}
)

// npyHeader reads the Python dictionary that precedes the data.
func npyHeader(r io.Reader) string {
	start := readExactly(r, 8)
	if string(start[:6]) != Magic {
		damage.Malformed("an array has no header")
	}
	length := append(readExactly(r, min(2*int(start[6]), 4)), 0, 0)
	return string(readExactly(r, int(binary.LittleEndian.Uint32(length))))
}

// readExactly sets memory aside only as bytes arrive, beyond the first few megabytes.
func readExactly(r io.Reader, n int) []byte {
	var data []byte
	for len(data) < n {
		at, more := len(data), min(n-len(data), max(len(data), 1<<23))
		data = slices.Grow(data, more)[:at+more]
		damage.Must(io.ReadFull(r, data[at:]))
	}
	return data
}

// parseNPY describes an array stored in size bytes.
func parseNPY(name string, size int64, open func() io.Reader) (*npyArray, table.Field) {
	header := npyHeader(open())
	a := &npyArray{open: open, fortran: strings.Contains(header, "'fortran_order': True")}
	dimensions, values := npyShape().FindStringSubmatch(header), 1.0
	if dimensions == nil {
		damage.Malformed("array %q has no shape", phrase.Abridge(name))
	}
	for _, n := range strings.FieldsFunc(dimensions[1], func(r rune) bool { return r < '0' || r > '9' }) {
		a.shape = append(a.shape, damage.Must(strconv.Atoi(n)))
		values *= float64(a.shape[len(a.shape)-1])
	}
	f := table.Field{Name: name, TypeName: "record", Depth: max(len(a.shape)-1, 0)}
	if descr := npyType().FindStringSubmatch(header); descr != nil {
		f.Kind, f.TypeName = a.setType(descr[1], descr[2][0], descr[3], descr[4])
	}
	if len(a.shape) == 0 || values == 0 {
		f.Kind, f.TypeName = table.Opaque, "one value or none"
	}
	if spare := float64(size) - float64(len(header)) - values*float64(a.scalar.Width); f.Kind != table.Opaque && (spare < 10 || spare > 12) {
		damage.Malformed("array %q does not have the size of its shape", phrase.Abridge(name))
	}
	return a, f
}

func (a *npyArray) setType(order string, code byte, size, unit string) (table.Kind, string) {
	width, _ := strconv.Atoi(size) // objects have none
	a.code, a.bigEndian, a.scalar = code, order == ">", npyUnits[unit]
	a.scalar.Width = width
	_, isTime := npyUnits[unit]
	switch code {
	case 'S', 'U':
		if code == 'U' {
			a.scalar.Width *= 4
		}
		if width > 0 && width < table.MaxLineBytes {
			return table.Textual, "text"
		}
	case 'M', 'm':
		if isTime && width == 8 {
			return table.Clock, "time"
		}
	case 'O':
		return table.Opaque, "pickled object"
	case 'b', 'i', 'u', 'f':
		a.scalar.Class = map[byte]columnar.Class{'b': columnar.Unsigned, 'u': columnar.Unsigned, 'f': columnar.Floating}[code]
		if width == 1 && code != 'f' || width == 2 || width == 4 || width == 8 {
			return table.Numeric, a.scalar.String()
		}
	}
	return table.Opaque, string(code) + size
}

// perRow is the number of values in a row.
func (a *npyArray) perRow() int {
	n := 1
	for _, length := range a.shape[1:] {
		n *= length
	}
	return n
}

// data returns a reader of the values, row after row.
func (a *npyArray) data() io.Reader {
	r := a.open()
	if npyHeader(r); !a.fortran || len(a.shape) == 1 {
		return r
	}
	n, width := a.shape[0]*a.perRow(), a.scalar.Width
	table.RequireBatch(n)
	stored := readExactly(r, n*width)
	damage.Must(io.Copy(io.Discard, r)) // to the checksum
	ordered := make([]byte, len(stored))
	for i := range n {
		at, rest := 0, i
		for _, length := range a.shape {
			at, rest = at*length+rest%length, rest/length
		}
		copy(ordered[at*width:][:width], stored[i*width:])
	}
	return bytes.NewReader(ordered)
}

// next reads some rows as little-endian bytes.
func (a *npyArray) next(r io.Reader, rows int) []byte {
	table.RequireBatch(rows * a.perRow())
	data := readExactly(r, rows*a.perRow()*a.scalar.Width)
	if width := a.scalar.Width; a.bigEndian {
		if a.code == 'U' {
			width = 4
		}
		for value := range slices.Chunk(data, width) {
			slices.Reverse(value)
		}
	}
	return data
}

// column wraps some rows.
func (a *npyArray) column(data []byte) columnar.Column {
	c := columnar.Column{Values: a.scalar.Wrap(data, nil, 0), Scalar: a.scalar}
	switch a.code {
	case 'M', 'm':
		valid, nulls := columnar.Validity(mem.ViewAs[int64](data), func(v int64) bool { return v == math.MinInt64 }) // not a time
		c.Values = a.scalar.Wrap(data, valid, nulls)
	case 'S', 'U':
		var texts []string
		for cell := range slices.Chunk(data, a.scalar.Width) {
			if a.code == 'U' {
				cell = []byte(string(mem.ViewAs[rune](cell)))
			}
			texts = append(texts, string(bytes.TrimRight(cell, "\x00")))
		}
		c.Values = columnar.Texts(texts)
	}
	lists := c.Values.Len() / a.perRow()
	for _, length := range a.shape[1:] {
		c.Lists, lists = append(c.Lists, table.EvenOffsets(lists, length)), lists*length
	}
	return c
}
