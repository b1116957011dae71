// Package jsonfile reads JSON lines: an object for each row. Members of nested objects are named parent.member.
package jsonfile

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/jsonlite"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/planner/dataset/internal/blob"
	"example.com/planner/dataset/internal/notation"
	"example.com/planner/dataset/internal/seq"
	"example.com/planner/dataset/internal/table"
)

// batchBytes is how much text makes a batch. The first one shows the columns.
const batchBytes = 1 << 20

type jsonTable struct {
	*table.Header
	file *blob.Blob
	// paths holds the keys that lead to each field.
	paths   [][]string
	fieldOf map[string]int
}

type line struct {
	text   string
	number int
}

// Open reads the top of a file.
func Open(file *blob.Blob) (table.Table, error) {
	h := &table.Header{Path: file.Path, Format: "JSON lines", Bytes: file.Size}
	t := &jsonTable{Header: h, file: file, fieldOf: map[string]int{}}
	for lines, err := range t.lines() {
		if err != nil {
			return nil, err
		}
		rows, err := t.parse(lines)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			t.survey(row, nil, 0)
		}
		break
	}
	if len(t.Fields) > table.MaxColumns {
		return nil, table.TooWideError(t.Path, len(t.Fields))
	}
	return t, nil
}

// lines yields the lines that are not empty, a batch at a time.
func (t *jsonTable) lines() iter.Seq2[[]line, error] {
	return seq.Produce(func(emit func([]line) bool) error {
		scanner := bufio.NewScanner(transform.NewReader(t.file.Stream(), unicode.BOMOverride(transform.Nop)))
		scanner.Buffer(nil, table.MaxLineBytes)
		var lines []line
		number, size := 1, 0
		for ; scanner.Scan(); number++ {
			if text := strings.TrimSpace(scanner.Text()); text != "" {
				lines = append(lines, line{text, number})
				size += len(text)
			}
			if size >= batchBytes {
				if !emit(lines) {
					return nil
				}
				lines, size = nil, 0
			}
		}
		if err := scanner.Err(); err != nil {
			return fmt.Errorf("%s, line %d: %w; a row may have %d bytes", t.Path, number, err, table.MaxLineBytes)
		}
		emit(lines)
		return nil
	})
}

// python undoes the words that Python writes for numbers that JSON lacks.
var python = strings.NewReplacer("NaN", "null", "Infinity", "1e999")

func parseLine(text string) (*jsonlite.Value, error) {
	// encoding/json limits how deep values nest, and jsonlite would overflow the stack.
	mayBeDeep := strings.Count(text, "[")+strings.Count(text, "{") > table.MaxNesting
	if mayBeDeep && !json.Valid([]byte(python.Replace(text))) {
		return nil, errors.New("it is not valid")
	}
	if row, err := jsonlite.Parse(text); err == nil {
		return row, nil
	}
	return jsonlite.Parse(python.Replace(text))
}

func (t *jsonTable) parse(lines []line) (rows []*jsonlite.Value, err error) {
	for _, l := range lines {
		row, err := parseLine(l.text)
		if err != nil || row.Kind() != jsonlite.Object {
			return nil, fmt.Errorf("%s, line %d: it is not one whole JSON object; if the file is not cut short, "+
				`write an object on each line, as to_json(orient="records", lines=True) does`, t.Path, l.number)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// survey adds the fields of a value, which lies inside some lists. A field's first value but null sets its type.
func (t *jsonTable) survey(v *jsonlite.Value, path []string, depth int) {
	switch v.Kind() {
	case jsonlite.Object:
		for key, member := range v.Object {
			t.survey(member, append(slices.Clip(path), key), depth)
		}
		return
	case jsonlite.Array:
		for item := range v.Array {
			t.survey(item, path, depth+1)
		}
		return
	}
	name := strings.Join(path, ".")
	field, known := t.fieldOf[name]
	if !known {
		field = len(t.Fields)
		t.fieldOf[name] = field
		t.Fields = append(t.Fields, table.Field{Name: name, Kind: table.Numeric, TypeName: "null"})
		t.paths = append(t.paths, path)
	}
	f := &t.Fields[field]
	if f.TypeName != "null" || v.Kind() == jsonlite.Null {
		return
	}
	f.Depth, f.TypeName = depth, "number"
	if v.Kind() != jsonlite.String {
		return
	}
	if _, isTime := notation.ParseTime(v.String()); isTime {
		f.Kind, f.TypeName = table.Clock, "time"
	} else if _, err := notation.Plain.Parse(v.String()); err != nil {
		f.Kind, f.TypeName = table.Textual, "text"
	}
}

func (t *jsonTable) Batches(ctx context.Context, want table.Request) iter.Seq2[*table.Batch, error] {
	return seq.Map(ctx, t.lines(), func(lines []line) (*table.Batch, error) {
		rows, err := t.parse(lines)
		if err != nil {
			return nil, err
		}
		numbers := make([]int, len(lines))
		for i, l := range lines {
			numbers[i] = l.number
		}
		place := func(row int) string { return fmt.Sprintf("%s, line %d", t.Path, numbers[row]) }
		return table.Decode(t.Header, want, len(rows), place, func(field int, c *table.Column) {
			for _, row := range rows {
				add(c, row, t.paths[field], 0)
			}
		})
	})
}

// add adds what lies at a path under a value, which may be nil. level counts the lists passed.
func add(c *table.Column, v *jsonlite.Value, path []string, level int) {
	for v != nil && len(path) > 0 && v.Kind() == jsonlite.Object {
		v, path = v.Lookup(path[0]), path[1:]
	}
	switch {
	case level < len(c.Offsets):
		items := 0
		if v != nil && v.Kind() == jsonlite.Array {
			for item := range v.Array {
				add(c, item, path, level+1)
				items++
			}
		}
		c.Offsets[level] = append(c.Offsets[level], c.Offsets[level][len(c.Offsets[level])-1]+items)
	case v == nil || v.Kind() == jsonlite.Null || len(path) > 0:
		c.AddMissing()
	case v.Kind() == jsonlite.String:
		c.AddText(v.String())
	case v.Kind() != jsonlite.Number:
		c.AddText(v.JSON())
	case strings.ContainsAny(v.JSON(), ".eE"):
		number, _ := strconv.ParseFloat(v.JSON(), 64) // out of range is ±Inf
		c.AddNumber(number)
	default:
		if n, err := strconv.ParseInt(v.JSON(), 10, 64); err == nil {
			c.AddInteger(n, table.One)
		} else {
			c.AddText(v.JSON())
		}
	}
}
