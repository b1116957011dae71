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
	delimiter byte
	texts     [][]byte // of each task, kept for the next piece
}

// NewEncoder writes the header row. A missing value is an empty cell.
func NewEncoder(w io.Writer, delimiter byte, l canonical.Layout) (canonical.Encoder, error) {
	e := &encoder{out: w, delimiter: delimiter}
	_, err := w.Write(e.line(append([]string{"run", "step"}, l.Names...)...))
	return e, err
}

// line returns a row of names, quoted where they need it.
func (e *encoder) line(names ...string) []byte {
	var text bytes.Buffer
	w := csv.NewWriter(&text)
	w.Comma = rune(e.delimiter)
	for i, name := range names {
		names[i] = notation.GuardCell(name)
	}
	_ = w.WriteAll([][]string{names}) // a buffer takes every write
	return text.Bytes()
}

func (e *encoder) Encode(p canonical.Piece) error {
	tasks := 4 * par.Workers()
	e.texts = append(e.texts, make([][]byte, max(tasks-len(e.texts), 0))...)
	err := par.Each(context.Background(), tasks, func(_, task int) error {
		text := e.texts[task][:0]
		for run := task * len(p.IDs) / tasks; run < (task+1)*len(p.IDs)/tasks; run++ {
			text = e.appendRun(text, p, run)
		}
		e.texts[task] = text
		return nil
	})
	for task := 0; task < tasks && err == nil; task++ {
		_, err = e.out.Write(e.texts[task])
	}
	return err
}

// appendRun writes each number with the fewest digits that read back exactly.
func (e *encoder) appendRun(text []byte, p canonical.Piece, run int) []byte {
	name := []byte(p.IDs[run].String())
	if _, isText := p.IDs[run].Value().(string); isText {
		name = bytes.TrimSuffix(e.line(string(name)), []byte{'\n'})
	}
	for row := p.Starts[run]; row < p.Starts[run+1]; row++ {
		text = strconv.AppendInt(append(append(text, name...), e.delimiter), int64(row-p.Starts[run]), 10)
		for _, column := range p.Columns {
			if text = append(text, e.delimiter); !math.IsNaN(column[row]) {
				text = strconv.AppendFloat(text, column[row], 'g', -1, 64)
			}
		}
		text = append(text, '\n')
	}
	return text
}

func (e *encoder) Close() error { return nil }
