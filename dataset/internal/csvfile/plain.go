package csvfile

import (
	"bytes"

	"example.com/planner/dataset/internal/notation"
	"example.com/planner/dataset/internal/table"
)

// addPlainRows takes the usual rows at the start of text, each in one sweep, and returns the
// rest. It exists because rows that go through encoding/csv take twice as long.
func (p *rowParser) addPlainRows(text []byte) []byte {
	wanted, row := make([]bool, len(p.Fields)), make([]float64, len(p.Fields))
	for _, i := range p.want.Numbers {
		if wanted[i] = true; p.Fields[i].Depth > 0 {
			return text
		}
	}
	if p.delimiter == ' ' || p.delimiter == p.Mark {
		return text
	}
	for {
		end := bytes.IndexByte(text, '\n')
		if end <= 0 || text[0] == '#' || text[0] <= ' ' { // it may be filler
			return text
		}
		name, ok := p.scanRow(row, wanted, bytes.TrimSuffix(text[:end], []byte{'\r'}))
		if !ok {
			return text
		}
		if i := p.want.Label; i != table.None && (string(name) == p.Fields[i].Name || !p.addRun(string(name))) {
			return text
		}
		for slot, i := range p.want.Numbers {
			p.batch.Arrays[slot].Values = append(p.batch.Arrays[slot].Values, row[i])
		}
		text, p.lines = text[end+1:], append(p.lines, int32(len(p.lines)))
	}
}

// scanRow fills the wanted values of row, and returns the run's name. It is not ok unless the line has every cell, and those values.
func (p *rowParser) scanRow(row []float64, wanted []bool, line []byte) (name []byte, ok bool) {
	for i := range row {
		n := 0
		if wanted[i] {
			row[i], n = notation.Scan(line, p.Mark)
		}
		cell := line[:n]
		if n == 0 || n < len(line) && line[n] != p.delimiter {
			if cell, n, ok = plainCell(line, p.delimiter); ok && wanted[i] {
				v, err := p.Parse(string(cell))
				row[i], ok = v, err == nil
			}
			if !ok || i == 0 && len(cell) == 0 { // the whole row may be empty
				return nil, false
			}
		}
		if i == p.want.Label {
			name = cell
		}
		if n == len(line) {
			return name, i == len(row)-1
		}
		line = line[n+1:]
	}
	return nil, false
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
