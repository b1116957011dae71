package csvfile

import (
	"cmp"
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
	batch *table.Batch
	// names holds the last cell of each label, and its ID, which saves parsing a run's name on each of its rows.
	names []string
	ids   []trajectory.ID
	// sawShortRow tells a file that leaves out empty cells from one that was cut in its last row.
	sawShortRow bool
}

func (t *csvTable) parse(c chunk, want table.Request) (*table.Batch, error) {
	for ; c.line < t.firstLine && len(c.text) > 0; c.line++ {
		_, c.text, _ = strings.Cut(c.text, "\n")
	}
	lastLine := strings.Count(c.text, "\n") + 1 // reached only where the file stops in mid-line
	rows, first := min(lastLine, len(c.text)/len(t.Fields)+1), c.line
	p := &rowParser{
		csvTable: t, want: want, batch: table.NewBatch(t.Header, want),
		names: make([]string, len(want.Labels)), ids: slices.Repeat([]trajectory.ID{table.NoLabel}, len(want.Labels)),
	}
	for slot := range p.batch.Numbers {
		p.batch.Numbers[slot].Values = table.Spare.Get(rows)[:0]
	}
	lines := make([]int32, 0, rows) // after the chunk's first
	for r := range records(c.text, t.delimiter) {
		if t.isFiller(r.cells) {
			continue
		}
		if err := p.add(r.cells, first+r.line-1, r.line == lastLine); err != nil {
			return nil, err
		}
		lines = append(lines, int32(r.line-1))
	}
	p.batch.Rows = len(lines)
	p.batch.Expected = int(float64(len(lines)) * float64(t.file.Size) / float64(len(c.text)+1))
	p.batch.Place = func(row int) string { return t.place(first + int(lines[row])) }
	return p.batch, nil
}

func (t *csvTable) place(line int) string { return fmt.Sprintf("%s, line %d", t.Path, line) }

// isFiller recognises comments, and what joining files and DOS leave behind.
func (t *csvTable) isFiller(cells []string) bool {
	if first := cells[0]; first != "" && (first[0] < ' ' || first[0] > '~') {
		cells[0] = strings.Trim(first, "\ufeff\x1a")
	}
	return len(trimEnd(cells)) == 0 || slices.Equal(cells, t.names) || t.isComment(cells)
}

// isComment tells a comment, or a row that was commented out, from a row whose first cell starts with #.
func (t *csvTable) isComment(cells []string) bool {
	if !strings.HasPrefix(cells[0], "#") {
		return false
	}
	text, isSpaced := strings.CutPrefix(cells[0], "# ")
	if isSpaced && isValue(text) && t.Fields[0].Kind != table.Textual {
		return true
	}
	isWhole := len(cells) == len(t.Fields) || len(cells) < len(t.Fields) && 2*values(cells) >= len(t.Fields)
	return !isWhole || values(cells) == 0 || cells[0] == "#" && t.delimiter == ' '
}

func (p *rowParser) add(cells []string, line int, unfinished bool) error {
	switch columns := len(p.Fields); {
	case len(trimEnd(cells)) > columns:
		return fmt.Errorf("%s: the row has %d cells and the table has %d columns; put quotes around cells that hold %q",
			p.place(line), len(cells), columns, p.delimiter)
	case len(cells) < columns && unfinished && !p.sawShortRow:
		return &damage.Error{Path: p.Path, Cause: fmt.Errorf("line %d has %d of %d cells", line, len(cells), columns)}
	case len(cells) < columns:
		cells = append(cells, make([]string, columns-len(cells))...)
		p.sawShortRow = true
	}
	for slot, i := range p.want.Numbers {
		if err := p.addCell(&p.batch.Numbers[slot], cells[i]); err != nil && slot < p.want.Strict {
			return table.BadCellError(p.place(line), p.Fields[i].Name, cells[i], err)
		}
	}
	for slot, i := range p.want.Labels {
		if cells[i] != p.names[slot] {
			p.names[slot] = strings.Clone(cells[i])
			p.ids[slot] = notation.ParseID(p.names[slot])
		}
		p.batch.Labels[slot].Add(p.ids[slot], 1)
	}
	return nil
}

// addCell adds a number or a list, with NaN for what cannot be read, and returns the first fault.
func (p *rowParser) addCell(a *table.Array, cell string) (fault error) {
	if len(a.Offsets) == 0 {
		v, err := p.Parse(cell)
		a.Values = append(a.Values, v)
		return err
	}
	items, isList := listItems(cell)
	if !isList && cell != "" {
		fault = notation.ErrNotNumber
	}
	for _, item := range items {
		v, err := p.Parse(item)
		a.Values = append(a.Values, v)
		fault = cmp.Or(fault, err)
	}
	a.Offsets[0] = append(a.Offsets[0], len(a.Values))
	return fault
}
