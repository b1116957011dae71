package csvfile

import (
	"encoding/csv"
	"iter"
	"math"
	"strings"

	"example.com/planner/dataset/internal/notation"
)

// A record is a row of text cells, and the line that it starts on.
type record struct {
	cells []string
	line  int
}

// records splits text into trimmed cells, which last until the next row, and leaves out empty rows.
// A space as delimiter stands for any run of blanks.
func records(text string, delimiter byte) iter.Seq[record] {
	split := splitPlain
	if delimiter == ' ' || strings.IndexByte(text, '"') >= 0 {
		split = splitQuoted
	}
	return func(yield func(record) bool) {
		split(text, delimiter, func(r record) bool {
			for i, cell := range r.cells {
				if cell != "" && (!isVisible(cell[0]) || !isVisible(cell[len(cell)-1])) {
					r.cells[i] = strings.TrimSpace(cell)
				}
			}
			return len(trimEnd(r.cells)) == 0 || yield(r)
		})
	}
}

func splitQuoted(text string, delimiter byte, emit func(record) bool) {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma = rune(delimiter)
	r.FieldsPerRecord = -1
	r.LazyQuotes, r.ReuseRecord = true, true
	r.TrimLeadingSpace = delimiter != '\t' // which shows where quotes begin
	for {
		cells, err := r.Read()
		if err != nil { // with lazy quotes and any number of cells, that is the end of the text
			return
		}
		if line, _ := r.FieldPos(0); !emit(record{cells, line}) {
			return
		}
	}
}

// splitPlain is splitQuoted for text without quotes, whose cells need not be copied.
func splitPlain(text string, delimiter byte, emit func(record) bool) {
	var r record
	for line := range strings.Lines(text) {
		r = record{r.cells[:0], r.line + 1}
		for end := strings.IndexByte(line, delimiter); end >= 0; end = strings.IndexByte(line, delimiter) {
			r.cells = append(r.cells, line[:end])
			line = line[end+1:]
		}
		r.cells = append(r.cells, strings.TrimSuffix(line, "\n"))
		if !emit(r) {
			return
		}
	}
}

func isVisible(b byte) bool { return b > ' ' && b <= '~' }

func trimEnd(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if cell != "" {
			n++
		}
	}
	return n
}

func values(cells []string) (n int) {
	for _, cell := range cells {
		if isValue(cell) {
			n++
		}
	}
	return n
}

// isValue reports whether a cell is a number, a time or a list, and not missing.
func isValue(cell string) bool {
	if items, ok := listItems(cell); ok {
		return len(items) > 0 && !strings.HasPrefix(items[0], "[") && isValue(items[0])
	}
	v, err := notation.Plain.Parse(cell)
	return err == notation.ErrGrouping || err == notation.ErrDateOrder || !math.IsNaN(v)
}

// listItems splits a list as pandas writes it: [1.0, 2.0] or [1. 2.].
func listItems(cell string) ([]string, bool) {
	if len(cell) < 2 || cell[0] != '[' || cell[len(cell)-1] != ']' {
		return nil, false
	}
	return strings.Fields(strings.ReplaceAll(cell[1:len(cell)-1], ",", " ")), true
}

func isComment(cells []string) bool { return strings.HasPrefix(cells[0], "# ") || cells[0] == "#" }
