package csvfile

import (
	"slices"
	"strings"

	"example.com/planner/dataset/internal/notation"
)

const (
	sampleBytes = 1 << 16
	sampleRows  = 64
)

// lastRows returns the end of a sample, where no title or header is expected.
func lastRows(rows []record) []record {
	const most = 8
	return rows[max(len(rows)/2, len(rows)-most):]
}

// sniffDelimiter picks the delimiter under which the last rows of the sample hold the largest share of numbers.
func sniffDelimiter(sample string) (delimiter byte, top []record) {
	best := -1.0
	for _, candidate := range []byte("\t;|, ") {
		if candidate != ',' && strings.IndexByte(sample, candidate) < 0 {
			continue
		}
		var rows []record
		for r := range records(sample, candidate) {
			rows = append(rows, record{slices.Clone(r.cells), r.line})
			if len(rows) == sampleRows {
				break
			}
		}
		numbers, cells, tail := 0, 0, lastRows(rows)
		for _, r := range tail {
			numbers += values(r.cells)
			cells += filled(r.cells)
		}
		share := float64(numbers) / float64(max(cells, 1))
		if cells <= len(tail) { // one column is the last resort
			share = -0.5
		}
		if share > best && (candidate == ',' || share >= 0) && (candidate != ' ' || best <= 0) {
			best, delimiter, top = share, candidate, rows
		}
	}
	return delimiter, top
}

// sniffMark finds the decimal mark from the first cell that leaves no doubt.
func sniffMark(rows []record, delimiter byte) byte {
	fallback := byte('.')
	for _, r := range rows {
		for _, cell := range r.cells {
			at := strings.LastIndexAny(cell, ".,")
			if _, isTime := notation.ParseTime(cell); at < 0 || isTime || !isValue(cell) {
				continue
			}
			if isList := cell[0] == '['; isList || strings.Count(cell, cell[at:at+1]) > 1 {
				continue
			}
			if !notation.MayBeThousands(cell) {
				return cell[at]
			}
			if delimiter == ';' && cell[at] == ',' {
				fallback = ','
			}
		}
	}
	return fallback
}
