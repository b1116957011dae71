package csvfile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/planner/dataset/internal/notation"
	"example.com/planner/dataset/internal/table"
)

// splitPreamble finds the first row of data and the header above it, which is nil if there is none.
func splitPreamble(rows []record) (names []string, data []record) {
	width, typical := 0, 0
	for _, r := range lastRows(rows) {
		width, typical = max(width, filled(r.cells)), max(typical, values(r.cells))
	}
	if typical == 0 {
		return rows[0].cells, rows[1:]
	}
	first := slices.IndexFunc(rows, func(r record) bool {
		return 2*values(r.cells) > typical && !isComment(r.cells) && !isNumbering(r.cells)
	})
	if first < 0 {
		return rows[0].cells, rows[1:]
	}
	header := headerAbove(rows[:first], width)
	if header == table.None {
		return nil, rows[first:]
	}
	// A row under the header without numbers gives units; any other is data with gaps.
	for first = header + 1; first < len(rows) && values(rows[first].cells) == 0; {
		first++
	}
	return rows[header].cells, rows[first:]
}

// headerAbove picks the row with the most names; of two such rows together, the lower gives units.
func headerAbove(rows []record, width int) int {
	header, most := table.None, 0
	for i, r := range rows {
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

// isNumbering recognises the header of a pandas frame without names: 0, 1, 2, 3, ..., perhaps after the index's blank.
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

func (t *csvTable) nameFields(data []record, group string) error {
	names := slices.Clone(t.names)
	if len(names) > 0 && len(names[0]) > 1 && names[0][0] == '#' { // NumPy's savetxt
		names[0] = strings.TrimSpace(names[0][1:])
	} else if len(names) > 1 && names[0] == "#" && t.delimiter == ' ' {
		names = names[1:]
	}
	lacksRowName := func(r record) bool { return len(r.cells) != len(names)+1 }
	hasRowNames := len(names) > 0 && !slices.ContainsFunc(data, lacksRowName) && data[0].cells[len(names)] != ""
	if hasRowNames && names[0] != "" && t.delimiter != ',' { // R gives them no heading
		names = append([]string{""}, names...)
	}
	unnamed := names == nil || isNumbering(names)
	if names == nil {
		names = make([]string, len(trimEnd(data[0].cells)))
	}
	if len(names) > table.MaxColumns {
		return table.TooWideError(t.Path, len(names))
	}
	for i, name := range names {
		f := sniffField(data, i)
		f.Name = notation.UnguardCell(name)
		if unnamed && (t.names == nil || name != "") {
			f.Name, f.Group = fmt.Sprintf("%s[%s]", group, cmp.Or(name, strconv.Itoa(i))), group
		}
		t.Fields = append(t.Fields, f)
	}
	return nil
}

// sniffField tells what most of a column's first cells hold.
func sniffField(data []record, column int) table.Field {
	const enough = 16
	f := table.Field{Kind: table.Numeric, TypeName: "number"}
	balance := 0 // cells that are values, less those that are not
	for _, r := range data[:min(len(data), enough)] {
		if column >= len(r.cells) {
			continue
		}
		cell := r.cells[column]
		if _, absent := notation.WordValues[strings.ToLower(cell)]; absent {
			continue
		}
		if !isValue(cell) {
			balance--
			continue
		}
		balance++
		if _, isTime := notation.ParseTime(cell); isTime || strings.Count(cell, "/") == 2 {
			f.Kind, f.TypeName = table.Clock, "time"
		} else if cell[0] == '[' {
			f.Depth = 1
		}
	}
	if balance < 0 {
		return table.Field{Kind: table.Textual, TypeName: "text"}
	}
	return f
}
