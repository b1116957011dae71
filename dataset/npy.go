package dataset

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

const npyMagic = "\x93NUMPY"

// An npyArray is one NumPy array. Its first axis is the table's rows, and the others are lists.
type npyArray struct {
	open      func() io.Reader // at the start of the header
	shape     []int
	code      byte // NumPy's letter for the type
	scalar    scalar
	bigEndian bool
	fortran   bool
}

var (
	npyType  = lazyPattern(`'descr':\s*'([<>|=])([a-zA-Z])(\d*)(?:\[(\w+)\])?'`)
	npyShape = lazyPattern(`'shape':\s*\(([\d,L ]*)\)`)
	npyUnits = map[string]scalar{
		"D": {seconds: 86400}, "h": {seconds: 3600}, "m": {seconds: 60}, "s": {},
		"ms": {exponent: -3}, "us": {exponent: -6}, "ns": {exponent: -9},
	}
)

// npyHeader reads the Python dictionary that precedes the data.
func npyHeader(r io.Reader) string {
	start := readExactly(r, 8)
	if string(start[:6]) != npyMagic {
		malformed("an array has no header")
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
		must(io.ReadFull(r, data[at:]))
	}
	return data
}

// parseNPY describes an array stored in size bytes.
func parseNPY(name string, size int64, open func() io.Reader) (*npyArray, field) {
	header := npyHeader(open())
	a := &npyArray{open: open, fortran: strings.Contains(header, "'fortran_order': True")}
	dimensions, values := npyShape().FindStringSubmatch(header), 1.0
	if dimensions == nil {
		malformed("array %q has no shape", abridge(name))
	}
	for _, n := range strings.FieldsFunc(dimensions[1], func(r rune) bool { return r < '0' || r > '9' }) {
		a.shape = append(a.shape, must(strconv.Atoi(n)))
		values *= float64(a.shape[len(a.shape)-1])
	}
	f := field{name: name, typeName: "record", depth: max(len(a.shape)-1, 0)}
	if descr := npyType().FindStringSubmatch(header); descr != nil {
		f.kind, f.typeName = a.setType(descr[1], descr[2][0], descr[3], descr[4])
	}
	if len(a.shape) == 0 || values == 0 {
		f.kind, f.typeName = opaque, "one value or none"
	}
	if spare := float64(size) - float64(len(header)) - values*float64(a.scalar.width); f.kind != opaque && (spare < 10 || spare > 12) {
		malformed("array %q does not have the size of its shape", abridge(name))
	}
	return a, f
}

func (a *npyArray) setType(order string, code byte, size, unit string) (kind, string) {
	width, _ := strconv.Atoi(size) // objects have none
	a.code, a.bigEndian, a.scalar = code, order == ">", npyUnits[unit]
	a.scalar.width = width
	_, isTime := npyUnits[unit]
	switch code {
	case 'S', 'U':
		if code == 'U' {
			a.scalar.width *= 4
		}
		if width > 0 && width < maxLineBytes {
			return textual, "text"
		}
	case 'M', 'm':
		if isTime && width == 8 {
			return clock, "time"
		}
	case 'O':
		return opaque, "pickled object"
	case 'b', 'i', 'u', 'f':
		if a.scalar.class = map[byte]scalarClass{'b': unsigned, 'u': unsigned, 'f': floating}[code]; a.scalar.valid() {
			return numeric, a.scalar.String()
		}
	}
	return opaque, string(code) + size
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
	n, width := a.shape[0]*a.perRow(), a.scalar.width
	requireBatch(n)
	stored := readExactly(r, n*width)
	must(io.Copy(io.Discard, r)) // to the checksum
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
	requireBatch(rows * a.perRow())
	data := readExactly(r, rows*a.perRow()*a.scalar.width)
	if width := a.scalar.width; a.bigEndian {
		if a.code == 'U' {
			width = 4
		}
		for value := range slices.Chunk(data, width) {
			slices.Reverse(value)
		}
	}
	return data
}

func (a *npyArray) numbers(data []byte) array {
	out := array{values: make([]float64, len(data)/a.scalar.width)}
	a.scalar.floats(out.values, data)
	if a.code == 'M' || a.code == 'm' {
		for i, v := range viewAs[int64](data) {
			if v == math.MinInt64 { // not a time
				out.values[i] = math.NaN()
			}
		}
	}
	lists := len(out.values)
	for _, length := range slices.Backward(a.shape[1:]) {
		lists /= length
		out = out.nested(evenOffsets(0, lists, length))
	}
	return out
}

func (a *npyArray) texts(data []byte) []any {
	width := a.scalar.width
	return textCells(len(data)/width, func(i int) string {
		cell := data[i*width:][:width]
		if a.code == 'U' {
			return strings.TrimRight(string(viewAs[rune](cell)), "\x00")
		}
		return strings.TrimRight(string(cell), "\x00")
	})
}
