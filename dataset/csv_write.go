package dataset

import (
	"bytes"
	"context"
	"encoding/csv"
	"io"
	"math"
	"strconv"

	"example.com/planner/internal/par"
)

type csvEncoder struct {
	out       io.Writer
	delimiter byte
}

func newCSVEncoder(w io.Writer, delimiter byte, l layout) (encoder, error) {
	e := &csvEncoder{w, delimiter}
	_, err := w.Write(e.line(append([]string{"run", "step"}, l.names...)...))
	return e, err
}

// line returns a row of names, quoted where they need it.
func (e *csvEncoder) line(names ...string) []byte {
	var text bytes.Buffer
	w := csv.NewWriter(&text)
	w.Comma = rune(e.delimiter)
	for i, name := range names {
		names[i] = guardCell(name)
	}
	_ = w.WriteAll([][]string{names}) // a buffer takes every write
	return text.Bytes()
}

func (e *csvEncoder) encode(r rows) error {
	const runsPerTask = 64
	texts, _ := par.Map(context.Background(), (len(r.ids)+runsPerTask-1)/runsPerTask, func(task int) (text []byte, _ error) {
		for run := task * runsPerTask; run < min((task+1)*runsPerTask, len(r.ids)); run++ {
			text = e.appendRun(text, r, run)
		}
		return text, nil
	})
	_, err := e.out.Write(bytes.Join(texts, nil))
	return err
}

// appendRun writes each number with the fewest digits that read back exactly.
func (e *csvEncoder) appendRun(text []byte, r rows, run int) []byte {
	name := []byte(r.ids[run].String())
	if isText(r.ids[run]) {
		name = bytes.TrimSuffix(e.line(string(name)), []byte{'\n'})
	}
	for row := r.starts[run]; row < r.starts[run+1]; row++ {
		text = strconv.AppendInt(append(append(text, name...), e.delimiter), int64(row-r.starts[run]), 10)
		for _, column := range r.columns {
			if text = append(text, e.delimiter); !math.IsNaN(column[row]) {
				text = strconv.AppendFloat(text, column[row], 'g', -1, 64)
			}
		}
		text = append(text, '\n')
	}
	return text
}

func (e *csvEncoder) Close() error { return nil }
