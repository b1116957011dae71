// Package csvfile reads and writes delimited text. encoding/csv splits it into cells; this package finds the
// dialect and the header, and cuts a file into chunks that are parsed on all cores.
package csvfile

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"example.com/planner/dataset/internal/blob"
	"example.com/planner/dataset/internal/notation"
	"example.com/planner/dataset/internal/seq"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/internal/phrase"
)

// csvTable reads delimited text.
type csvTable struct {
	*table.Header
	file      *blob.Blob
	delimiter byte
	notation.Notation
	names     []string // the header row as written, or nil
	firstLine int      // of the data
}

// Open reads the top of a file. Without a header, its columns are group[0], group[1], ...
func Open(file *blob.Blob, group string) (table.Table, error) {
	t := &csvTable{Header: &table.Header{Path: file.Path, Format: "CSV", Bytes: file.Size}, file: file}
	var sample string
	for chunk, err := range t.chunks(sampleBytes) {
		if err != nil {
			return nil, err
		}
		sample += chunk.text
		if strings.Count(sample, "\n") > sampleRows || len(sample) > table.MaxLineBytes {
			break
		}
	}
	if strings.IndexByte(sample, 0) >= 0 {
		return nil, fmt.Errorf("%s: it is damaged, or not Arrow, Parquet, NumPy, CSV, JSON lines or xlsx; "+
			"export the log as one of those", t.Path)
	}
	var top []record
	t.delimiter, top = sniffDelimiter(sample)
	if len(top) == 0 {
		return nil, table.EmptyError(t.Path)
	}
	names, data := splitPreamble(top)
	if len(data) == 0 {
		return nil, table.EmptyError(t.Path)
	}
	t.names, t.firstLine = names, data[0].line
	t.Mark = sniffMark(data, t.delimiter)
	isDate := func(cell string) bool {
		_, is := notation.DateOrder(cell)
		return is
	}
	if slices.ContainsFunc(data[0].cells, isDate) {
		t.DayAndMonth = t.findDateOrder()
	}
	if skipped := len(top) - len(data) - min(len(names), 1); skipped > 0 {
		lines := phrase.Count(skipped, "line")
		t.Notes = append(t.Notes, fmt.Sprintf("%s: skipped %s of titles or units above line %d", t.Path, lines, t.firstLine))
	}
	return t, t.nameFields(data, group)
}

// findDateOrder reads on until a date has a day above 12.
func (t *csvTable) findDateOrder() string {
	for chunk := range t.chunks(sampleBytes) { // faults are reported when the rows are read
		for r := range records(chunk.text, t.delimiter) {
			for _, cell := range r.cells {
				if order, _ := notation.DateOrder(cell); order != "" && chunk.line+r.line > t.firstLine {
					return order
				}
			}
		}
	}
	return ""
}

func (t *csvTable) Batches(ctx context.Context, want table.Request) iter.Seq2[*table.Batch, error] {
	return seq.Map(ctx, t.chunks(t.chunkBytes()), func(c chunk) (*table.Batch, error) { return t.parse(c, want) })
}
