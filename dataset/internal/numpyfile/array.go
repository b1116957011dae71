package numpyfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"codeberg.org/sbinet/npyio/npy"

	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/notation"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/internal/phrase"
)

// Magic begins an array.
const Magic = "\x93NUMPY"

// An npyArray is one NumPy array. Its first axis is the table's rows, and the others are lists.
// npyio reads its header. The values are read here, a batch at a time, since npyio takes whole arrays and no times.
type npyArray struct {
	open    func() io.Reader // at the start of the header
	shape   []int
	fortran bool
	order   binary.ByteOrder
	code    byte // NumPy's letter for the type
	width   int  // bytes
	unit    table.Unit
}

var (
	npyType  = notation.LazyPattern(`^'([<>|=])([a-zA-Z])(\d*)(?:\[(\w+)\])?'$`)
	npyUnits = map[string]table.Unit{
		"D": table.Day, "h": {Times: 3600, Over: 1}, "m": {Times: 60, Over: 1}, "s": table.One,
		"ms": table.Millisecond, "us": {Times: 1, Over: 1e6}, "ns": {Times: 1, Over: 1e9},
	}
)

// readHeader reads up to the data, and returns how many bytes that took.
func readHeader(r io.Reader) (npy.Header, int) {
	start := readExactly(r, len(Magic)+2)                                         // up to the major and the minor version
	length := readExactly(r, min(2*int(start[len(Magic)]), 4))                    // of 2 bytes in version 1, and then of 4
	text := readExactly(r, int(binary.LittleEndian.Uint32(append(length, 0, 0)))) // which npyio would allocate unseen
	header := bytes.Join([][]byte{start, length, text}, nil)
	header[len(Magic)] = min(header[len(Magic)], 2) // version 3 differs only in allowing UTF-8
	return damage.Must(npy.NewReader(bytes.NewReader(header))).Header, len(header)
}

// readExactly sets memory aside only as bytes arrive.
func readExactly(r io.Reader, n int) []byte {
	var data bytes.Buffer
	data.Grow(min(n, table.MaxLineBytes) + bytes.MinRead)
	damage.Must(io.CopyN(&data, r, int64(n)))
	return data.Bytes()
}

// parseNPY describes an array stored in size bytes.
func parseNPY(name string, size int64, open func() io.Reader) (*npyArray, table.Field) {
	header, headerBytes := readHeader(open())
	descr := header.Descr
	a := &npyArray{open: open, shape: descr.Shape, fortran: descr.Fortran, order: binary.LittleEndian, unit: table.One}
	values := 1.0
	for _, n := range a.shape {
		values *= float64(max(n, 0))
	}
	f := table.Field{Name: name, TypeName: "record", Depth: max(len(a.shape)-1, 0)}
	if parts := npyType().FindStringSubmatch(descr.Type); parts != nil {
		f.Kind, f.TypeName = a.setType(parts[1], parts[2][0], parts[3], parts[4])
	}
	if len(a.shape) == 0 || values == 0 {
		f.Kind, f.TypeName = table.Opaque, "one value or none"
	}
	if f.Kind != table.Opaque && float64(size)-float64(headerBytes) != values*float64(a.width) {
		damage.Malformed("array %q does not have the size of its shape", phrase.Abridge(name))
	}
	return a, f
}

func (a *npyArray) setType(order string, code byte, size, unit string) (table.Kind, string) {
	a.width, _ = strconv.Atoi(size) // objects have none
	a.code = code
	if order == ">" {
		a.order = binary.BigEndian
	}
	names := map[byte]string{'b': "bool", 'i': "int", 'u': "uint", 'f': "float"}
	switch isText := a.width > 0 && a.width < table.MaxLineBytes; {
	case code == 'U' && isText:
		a.width *= utf8.UTFMax
		return table.Textual, "text"
	case code == 'S' && isText:
		return table.Textual, "text"
	case (code == 'M' || code == 'm') && a.width == 8 && npyUnits[unit].Times > 0:
		a.unit = npyUnits[unit]
		return table.Clock, "time"
	case code == 'O':
		return table.Opaque, "pickled object"
	case names[code] != "" && (a.width == 1 && code != 'f' || a.width == 2 || a.width == 4 || a.width == 8):
		return table.Numeric, names[code] + strconv.Itoa(8*a.width)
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
	r := bufio.NewReader(a.open())
	readHeader(r)
	if !a.fortran || len(a.shape) == 1 {
		return r
	}
	n := a.shape[0] * a.perRow()
	table.RequireBatch(n)
	stored := readExactly(r, n*a.width)
	damage.Must(io.Copy(io.Discard, r)) // to the checksum
	ordered := make([]byte, len(stored))
	for i := range n {
		at, rest := 0, i
		for _, length := range a.shape {
			at = at*length + rest%length
			rest /= length
		}
		copy(ordered[at*a.width:][:a.width], stored[i*a.width:])
	}
	return bytes.NewReader(ordered)
}

// add adds whole rows to a column.
func (a *npyArray) add(c *table.Column, data []byte) {
	lists := len(data) / a.width / a.perRow()
	for level, length := range a.shape[1:] {
		c.Offsets[level] = table.EvenOffsets(lists, length)
		lists *= length
	}
	for ; len(data) > 0; data = data[a.width:] {
		a.addValue(c, data[:a.width])
	}
}

func (a *npyArray) addValue(c *table.Column, cell []byte) {
	switch a.code {
	case 'S':
		c.AddText(strings.TrimRight(string(cell), "\x00"))
		return
	case 'U':
		runes := make([]rune, len(cell)/utf8.UTFMax)
		damage.Must(binary.Decode(cell, a.order, runes))
		c.AddText(strings.TrimRight(string(runes), "\x00"))
		return
	}
	bits, spare := a.bits(cell), 64-8*a.width
	switch {
	case a.code == 'f' && a.width == 8:
		c.AddNumber(math.Float64frombits(bits))
	case a.code == 'f' && a.width == 4:
		c.AddNumber(float64(math.Float32frombits(uint32(bits))))
	case a.code == 'f':
		c.AddHalf(uint16(bits))
	case a.code == 'u' || a.code == 'b':
		c.AddUnsigned(bits)
	case a.code != 'i' && int64(bits) == math.MinInt64: // not a time
		c.AddMissing()
	default:
		c.AddInteger(int64(bits)<<spare>>spare, a.unit)
	}
}

func (a *npyArray) bits(cell []byte) uint64 {
	switch len(cell) {
	case 1:
		return uint64(cell[0])
	case 2:
		return uint64(a.order.Uint16(cell))
	case 4:
		return uint64(a.order.Uint32(cell))
	}
	return a.order.Uint64(cell)
}
