package csvfile

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/notation"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/trajectory"
)

// A rowParser turns one chunk of text into a batch.
type rowParser struct {
	*csvTable
	want  table.Request
	batch *table.Decoded
	lines []int32 // of each row, after the chunk's first
	// lastName saves parsing a run's name on each of its rows.
	lastName string
	lastID   trajectory.ID
	// sawShortRow tells a file that leaves out empty cells from one that was cut in its last row.
	sawShortRow bool
}

func (t *csvTable) parse(c chunk, want table.Request) (table.Batch, error) {
	defer c.room.Return()
	for ; c.line < t.firstLine && len(c.text) > 0; c.line++ {
		_, c.text, _ = bytes.Cut(c.text, []byte{'\n'})
	}
	lastLine := bytes.Count(c.text, []byte{'\n'}) + 1 // reached only where the file stops in mid-line
	rows := min(lastLine, len(c.text)/len(t.Fields)+1)
	p := &rowParser{csvTable: t, want: want, batch: &table.Decoded{Runs: &table.Labels{}}, lines: make([]int32, 0, rows)}
	for _, i := range want.Numbers {
		p.batch.Arrays = append(p.batch.Arrays, table.Array{Values: make([]float64, 0, rows), Offsets: slices.Repeat([][]int{{0}}, t.Fields[i].Depth)})
	}
	first, rest := c.line, p.addPlainRows(c.text)
	plain := len(p.lines)
	for r := range records(rest, t.delimiter) {
		r.line += plain
		if p.isFiller(r.cells) {
			continue
		}
		if err := p.add(r.cells, first+r.line-1, r.line == lastLine); err != nil {
			return nil, err
		}
		p.lines = append(p.lines, int32(r.line-1))
	}
	p.batch.Length, p.batch.PlaceOf = len(p.lines), func(row int) string { return t.place(first + int(p.lines[row])) }
	return p.batch, nil
}

func (t *csvTable) place(line int) string { return fmt.Sprintf("%s, line %d", t.Path, line) }

// isFiller recognises comments, and what joining files and DOS leave behind.
func (t *csvTable) isFiller(cells []string) bool {
	if first := cells[0]; first != "" && (first[0] < ' ' || first[0] > '~') {
		cells[0] = strings.Trim(first, "\ufeff\x1a")
	}
	return len(trimEnd(cells)) == 0 || slices.Equal(cells, t.names) || strings.HasPrefix(cells[0], "#") && (isComment(cells) || values(cells) == 0)
}

func (p *rowParser) add(cells []string, line int, unfinished bool) error {
	switch columns := len(p.Fields); {
	case len(trimEnd(cells)) > columns:
		return fmt.Errorf("%s: the row has %d cells and the table has %d columns; put quotes around cells that hold %q", p.place(line), len(cells), columns, p.delimiter)
	case len(cells) < columns && unfinished && !p.sawShortRow:
		return &damage.Error{Path: p.Path, Cause: fmt.Errorf("line %d has %d of %d cells", line, len(cells), columns)}
	case len(cells) < columns:
		cells, p.sawShortRow = append(cells, make([]string, columns-len(cells))...), true
	}
	for slot, i := range p.want.Numbers {
		if err := p.addCell(&p.batch.Arrays[slot], cells[i]); err != nil {
			return table.BadCellError(p.place(line), p.Fields[i].Name, cells[i], err)
		}
	}
	if i := p.want.Label; i != table.None && !p.addRun(cells[i]) {
		return table.NoRunError(p.place(line), p.Fields[i].Name)
	}
	return nil
}

// addRun reports false for an empty name.
func (p *rowParser) addRun(name string) bool {
	if name == "" {
		return false
	}
	if name != p.lastName {
		p.lastName = strings.Clone(name)
		p.lastID = notation.ParseID(p.lastName)
	}
	p.batch.Runs.Add(p.lastID, 1)
	return true
}

func (p *rowParser) addCell(a *table.Array, cell string) error {
	items := []string{cell}
	if len(a.Offsets) > 0 {
		var isList bool
		if items, isList = listItems(cell); !isList && cell != "" && !p.want.Lenient {
			return notation.ErrNotNumber
		}
		a.Offsets[0] = append(a.Offsets[0], len(a.Values)+len(items))
	}
	for _, item := range items {
		v, err := p.Parse(item)
		if err != nil && !p.want.Lenient {
			return err
		}
		a.Values = append(a.Values, v)
	}
	return nil
}
