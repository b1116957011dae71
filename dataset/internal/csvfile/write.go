package csvfile

import (
	"bytes"
	"context"
	"encoding/csv"
	"io"
	"math"
	"strconv"

	"example.com/planner/dataset/internal/canonical"
	"example.com/planner/dataset/internal/notation"
	"example.com/planner/internal/par"
)

type encoder struct {
	out       io.Writer
	delimiter rune
}

// NewEncoder writes the header row. A missing value is an empty cell.
func NewEncoder(w io.Writer, delimiter rune, columns []canonical.Column) (canonical.Encoder, error) {
	var names []canonical.Column
	for _, c := range columns {
		names = append(names, canonical.Column{Texts: []string{c.Name}})
	}
	e := &encoder{w, delimiter}
	return e, e.Encode(names)
}

// Encode formats a share of the rows on each core.
func (e *encoder) Encode(columns []canonical.Column) error {
	rows, shares := columns[0].Len(), par.Workers()
	texts, err := par.Map(context.Background(), shares, func(share int) ([]byte, error) {
		var text bytes.Buffer
		w, cells := csv.NewWriter(&text), make([]string, len(columns))
		w.Comma = e.delimiter
		for row := share * rows / shares; row < (share+1)*rows/shares; row++ {
			for i := range columns {
				cells[i] = cell(&columns[i], row)
			}
			if err := w.Write(cells); err != nil {
				return nil, err
			}
		}
		w.Flush()
		return text.Bytes(), w.Error()
	})
	for i := 0; i < len(texts) && err == nil; i++ {
		_, err = e.out.Write(texts[i])
	}
	return err
}

// cell writes a number with the fewest digits that read back exactly.
func cell(c *canonical.Column, row int) string {
	switch {
	case c.Texts != nil:
		return notation.GuardCell(c.Texts[row])
	case c.Integers != nil:
		return strconv.FormatInt(c.Integers[row], 10)
	case math.IsNaN(c.Numbers[row]):
		return ""
	}
	return strconv.FormatFloat(c.Numbers[row], 'g', -1, 64)
}

func (e *encoder) Close() error { return nil }
