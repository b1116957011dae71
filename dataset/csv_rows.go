package dataset

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A rowParser turns one chunk of text into a batch.
type rowParser struct {
	*csvTable
	want request
	// arrays has an entry for each field of the table, filled where wanted is set.
	arrays []array
	wanted []bool
	runs   labels
	lines  []int32 // of each row, after the chunk's first
	line   int
	// lastName saves parsing a run's name on each of its rows.
	lastName string
	// sawShortRow tells a file that leaves out empty cells from one that was cut in its last row.
	sawShortRow bool
	// plainRows is false where every row needs the general parser.
	plainRows bool
}

func newRowParser(t *csvTable, want request, lines int) *rowParser {
	p := &rowParser{
		csvTable: t, want: want, arrays: make([]array, len(t.fields)), wanted: make([]bool, len(t.fields)),
		lines: make([]int32, 0, lines), plainRows: t.delimiter != ' ',
	}
	for _, i := range want.numbers {
		p.wanted[i], p.arrays[i].values = true, make([]float64, 0, min(lines, chunkBytes/len(t.fields)))
		if t.fields[i].depth > 0 {
			p.arrays[i].offsets, p.plainRows = [][]int{{0}}, false
		}
	}
	return p
}

func (p *rowParser) parse(c chunk) (batch, error) {
	p.line = c.line
	for text, line := c.text, 0; len(text) > 0; {
		n := p.plainRow(text, line)
		if n > 0 {
			text, line = text[n:], line+1
			continue
		}
		// Quoted cells may span lines, so the general parser takes the rest of the chunk from the first of them.
		if n = bytes.IndexByte(text, '\n') + 1; n == 0 || !p.plainRows || bytes.IndexByte(text[:n], '"') >= 0 {
			n = len(text)
		}
		if err := p.generalRows(text[:n], line); err != nil {
			return nil, err
		}
		text, line = text[n:], line+1
	}
	path, lines := p.path, p.lines
	b := &decoded{length: len(lines), runs: &labels{p.runs.ints, p.runs.texts, p.runs.ends}}
	first := c.line
	b.placeOf = func(row int) string { return linePlace(path, first+int(lines[row])) }
	for _, i := range p.want.numbers {
		a := p.arrays[i]
		if a.offsets == nil {
			a.values = a.values[:len(lines)]
		}
		b.arrays = append(b.arrays, a)
	}
	return b, nil
}

func linePlace(path string, line int) string { return fmt.Sprintf("%s, line %d", path, line) }

// plainRow reads the usual row: one that has every cell, no quotes around
// delimiters, and values where they are wanted. It returns the bytes taken, or 0.
func (p *rowParser) plainRow(text []byte, line int) int {
	end := bytes.IndexByte(text, '\n')
	if end < 0 || !p.plainRows || text[0] == '#' || text[0] == p.delimiter {
		return 0
	}
	rest, row := bytes.TrimSuffix(text[:end], []byte{'\r'}), len(p.lines)
	var name []byte
	for i, wanted := range p.wanted {
		value, n := math.NaN(), 0
		if wanted && p.mark != p.delimiter {
			value, n = scanNumber(rest, p.mark)
		}
		cell := rest[:n]
		if n == 0 || n < len(rest) && rest[n] != p.delimiter {
			var ok bool
			if cell, n, ok = plainCell(rest, p.delimiter); !ok {
				return 0
			}
			if value = math.NaN(); wanted && len(cell) > 0 {
				var err error
				if value, err = p.notation.parse(string(cell)); err != nil {
					return 0
				}
			}
		}
		if (n == len(rest)) != (i == len(p.wanted)-1) || i == 0 && len(cell) == 0 {
			return 0
		}
		if wanted {
			p.arrays[i].values = append(p.arrays[i].values[:row], value)
		}
		if i == p.want.label {
			name = cell
		}
		rest = rest[min(n+1, len(rest)):]
	}
	if p.want.label != none && !p.addRun(name) {
		return 0
	}
	p.lines = append(p.lines, int32(line))
	return end + 1
}

// plainCell returns the first cell of a line and its length, unless its quotes hide anything.
func plainCell(line []byte, delimiter byte) (cell []byte, n int, ok bool) {
	if n = bytes.IndexByte(line, delimiter); n < 0 {
		n = len(line)
	}
	cell = bytes.TrimSpace(line[:n])
	if len(cell) == 0 || cell[0] != '"' {
		return cell, n, true
	}
	if len(cell) < 2 || bytes.IndexByte(cell[1:], '"') != len(cell)-2 {
		return nil, 0, false
	}
	return bytes.TrimSpace(cell[1 : len(cell)-1]), n, true
}

// addRun reports false for an empty name, and for the run column's own heading.
func (p *rowParser) addRun(name []byte) bool {
	if len(name) == 0 {
		return false
	}
	if string(name) == p.lastName {
		p.runs.ends[len(p.runs.ends)-1]++
		return true
	}
	if string(name) == p.fields[p.want.label].name {
		return false
	}
	p.lastName = string(name)
	p.runs.add(parseID(p.lastName), 1)
	return true
}

// generalRows reads any rows, and explains what is wrong with them.
func (p *rowParser) generalRows(text []byte, line int) (err error) {
	lastLine := bytes.Count(text, []byte{'\n'}) + 1 // reached only where the file stops in mid-line
	if syntax := eachRecord(text, p.delimiter, func(r record) bool {
		err = p.generalRow(r.cells, line+r.line-1, r.line == lastLine)
		return err == nil
	}); syntax != nil {
		return fmt.Errorf("%s: %w", linePlace(p.path, p.line+line), syntax)
	}
	return err
}

func (p *rowParser) generalRow(cells []string, line int, unfinished bool) error {
	place := func() string { return linePlace(p.path, p.line+line) }
	cells[0] = strings.Trim(cells[0], "\ufeff\x1a") // what joining files, and DOS, leave behind
	if filled(cells) == 0 || slices.Equal(cells, p.names) || isComment(cells) || cells[0] != "" && cells[0][0] == '#' && values(cells) == 0 {
		return nil
	}
	if len(trimEnd(cells)) > len(p.fields) {
		return fmt.Errorf("%s: the row has %d cells and the table has %d columns; put quotes around cells that hold %q", place(), len(cells), len(p.fields), p.delimiter)
	}
	if unfinished && len(cells) < len(p.fields) && !p.sawShortRow {
		return &DamagedError{p.path, fmt.Errorf("line %d has %d of %d cells", p.line+line, len(cells), len(p.fields))}
	}
	p.sawShortRow = p.sawShortRow || len(cells) < len(p.fields)
	cells = append(cells, make([]string, max(len(p.fields)-len(cells), 0))...)
	for i, wanted := range p.wanted {
		if !wanted {
			continue
		}
		if err := p.addCell(&p.arrays[i], cells[i]); err != nil {
			return badCellError(place(), p.fields[i].name, cells[i], err)
		}
	}
	if i := p.want.label; i != none {
		if cells[i] == "" {
			return noRunError(place(), p.fields[i].name)
		}
		p.lastName = cells[i]
		p.runs.add(parseID(cells[i]), 1)
	}
	p.lines = append(p.lines, int32(line))
	return nil
}

func (p *rowParser) addCell(a *array, cell string) error {
	items, kept := []string{cell}, len(p.lines)
	if a.offsets != nil {
		var isList bool
		if items, isList = listItems(cell); !isList && cell != "" && !p.want.lenient {
			return errNotNumber
		}
		kept = len(a.values)
		a.offsets[0] = append(a.offsets[0], kept+len(items))
	}
	a.values = a.values[:kept] // plainRow may have given up half way
	for _, item := range items {
		v, err := p.notation.parse(item)
		if err != nil && !p.want.lenient {
			return err
		}
		a.values = append(a.values, v)
	}
	return nil
}
