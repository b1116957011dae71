package policy

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
)

// ErrClosed is returned where control sequences are needed, and the policy has feedback laws.
var ErrClosed = errors.New("it is a closed-loop policy, which has no fixed plans; " +
	"run it with planner act or planner export")

// WriteCSV writes the controls as a table with the columns run (the entry's
// index), step, weight (entry_weight beside a control of that name), and one per
// control. It is also a valid candidates file.
func (m *Mixed) WriteCSV(w io.Writer) error {
	if m.Closed() {
		return ErrClosed
	}
	header := []string{"run", "step", "weight"}
	for slices.Contains(m.Controls, header[2]) {
		header[2] = "entry_" + header[2]
	}
	for _, name := range m.Controls {
		if strings.IndexAny(name, "=+-@\t\r") == 0 {
			name = "'" + name // or a spreadsheet would run it as a formula
		}
		header = append(header, name)
	}
	number := func(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }
	rows := [][]string{header}
	for i, entry := range m.Mixture {
		for t, u := range entry.U {
			row := []string{strconv.Itoa(i), strconv.Itoa(t), number(entry.Weight)}
			for _, v := range u {
				row = append(row, number(v))
			}
			rows = append(rows, row)
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}
