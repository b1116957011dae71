package dataset

import (
	"bytes"
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	sampleBytes = 1 << 16
	sampleRows  = 64
)

// A record is a row of text cells, and the line that it starts on.
type record struct {
	cells []string
	line  int
}

// eachRecord splits text into trimmed cells, leaving out empty rows. A space as delimiter stands for any run of blanks.
func eachRecord(text []byte, delimiter byte, visit func(record) bool) error {
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.TrimLeadingSpace = rune(delimiter), -1, true, delimiter != '\t'
	for {
		cells, err := r.Read()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		if line, _ := r.FieldPos(0); filled(cells) > 0 && !visit(record{cells, line}) {
			return nil
		}
	}
}

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// isValue reports whether a cell is a number, a time or a list, and not missing.
func isValue(cell string) bool {
	if _, n := scanNumber([]byte(cell), '.'); n > 0 && n == len(cell) {
		return true
	}
	if items, ok := listItems(cell); ok {
		return len(items) > 0 && !strings.HasPrefix(items[0], "[") && isValue(items[0])
	}
	v, err := plainNotation.parse(cell)
	return err == errGrouping || err == errDateOrder || !math.IsNaN(v)
}

// listItems splits a list as pandas writes it: [1.0, 2.0] or [1. 2.].
func listItems(cell string) ([]string, bool) {
	if len(cell) < 2 || cell[0] != '[' || cell[len(cell)-1] != ']' {
		return nil, false
	}
	return strings.Fields(strings.ReplaceAll(cell[1:len(cell)-1], ",", " ")), true
}

func values(cells []string) (n int) {
	for _, cell := range cells {
		if isValue(cell) {
			n++
		}
	}
	return n
}

// sniffDelimiter picks the delimiter under which the last rows of the sample hold the largest share of numbers.
func sniffDelimiter(sample []byte) (delimiter byte, records []record) {
	best := -1.0
	for _, candidate := range []byte("\t;|, ") {
		if candidate != ',' && bytes.IndexByte(sample, candidate) < 0 {
			continue
		}
		var rows []record
		_ = eachRecord(sample, candidate, func(r record) bool { // a fault is reported when the rows are read
			rows = append(rows, r)
			return len(rows) < sampleRows
		})
		numbers, cells, tail := 0, 0, rows[max(len(rows)/2, len(rows)-8):]
		for _, r := range tail {
			numbers, cells = numbers+values(r.cells), cells+filled(r.cells)
		}
		share := float64(numbers) / float64(max(cells, 1))
		if cells <= len(tail) { // one column is the last resort
			share = -0.5
		}
		if share > best && (candidate == ',' || share >= 0) && (candidate != ' ' || best <= 0) {
			best, delimiter, records = share, candidate, rows
		}
	}
	return delimiter, records
}

// sniffMark finds the decimal mark from the first cell that leaves no doubt.
func sniffMark(rows []record, delimiter byte) byte {
	fallback := byte('.')
	for _, r := range rows {
		for _, cell := range r.cells {
			at := strings.LastIndexAny(cell, ".,")
			if _, isTime := parseTime(cell); at < 0 || isTime || cell[0] == '[' || strings.Count(cell, cell[at:at+1]) > 1 || !isValue(cell) {
				continue
			}
			if !mayBeThousands(cell) {
				return cell[at]
			}
			if delimiter == ';' && cell[at] == ',' {
				fallback = ','
			}
		}
	}
	return fallback
}

// splitPreamble finds the first row of data and the header above it, which is nil if there is none.
func splitPreamble(records []record) (names []string, data []record) {
	var widths, numbers []int
	for _, r := range records[max(len(records)/2, len(records)-8):] {
		widths, numbers = append(widths, filled(r.cells)), append(numbers, values(r.cells))
	}
	width, typical := slices.Max(widths), slices.Max(numbers)
	if typical == 0 {
		return records[0].cells, records[1:]
	}
	first := slices.IndexFunc(records, func(r record) bool {
		return 2*values(r.cells) > typical && !isComment(r.cells) && !isNumbering(r.cells)
	})
	if first < 0 {
		return records[0].cells, records[1:]
	}
	header := headerAbove(records[:first], width)
	if header == none {
		return nil, records[first:]
	}
	// A row under the header without numbers gives units; any other is data with gaps.
	for first = header + 1; first < len(records) && values(records[first].cells) == 0; {
		first++
	}
	return records[header].cells, records[first:]
}

// headerAbove picks the row with the most names; of two such rows together, the lower gives units.
func headerAbove(records []record, width int) int {
	header, most := none, 0
	for i, r := range records {
		n := filled(r.cells) - values(r.cells)
		if isNumbering(r.cells) {
			n = filled(r.cells)
		}
		if 2*n >= width && (n > most || n == most && i > header+1) {
			header, most = i, n
		}
	}
	return header
}

func isComment(cells []string) bool { return strings.HasPrefix(cells[0], "# ") || cells[0] == "#" }

// isNumbering recognises the header of a pandas frame without names: 0, 1, 2, 3, ..., perhaps after a blank for the index.
func isNumbering(cells []string) bool {
	least := 4
	if cells[0] == "" {
		cells, least = cells[1:], 2
	}
	for i, cell := range cells {
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	return len(cells) >= least
}
