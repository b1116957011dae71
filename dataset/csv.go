package dataset

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const chunkBytes = 1 << 20

// csvTable reads delimited text.
type csvTable struct {
	*header
	file      *blob
	delimiter byte
	notation
	names     []string // the header row as written, or nil
	firstLine int      // of the data
}

// openCSV reads the top of a file. Without a header, its columns are group[0], group[1], ...
func openCSV(file *blob, group string) (table, error) {
	t := &csvTable{header: &header{path: file.path, format: "CSV", bytes: file.size}, file: file}
	var sample []byte
	for chunk, err := range t.chunks(sampleBytes) {
		if err != nil {
			return nil, err
		}
		if sample = append(sample, chunk.text...); bytes.Count(sample, []byte{'\n'}) > sampleRows || len(sample) > maxLineBytes {
			break
		}
	}
	if bytes.IndexByte(sample, 0) >= 0 {
		return nil, fmt.Errorf("%s: it is damaged, or not an Arrow, Feather, Parquet, NumPy or CSV file; export the log as one of those", t.path)
	}
	var records []record
	if t.delimiter, records = sniffDelimiter(sample); len(records) == 0 {
		return nil, emptyError(t.path)
	}
	names, data := splitPreamble(records)
	if len(data) == 0 {
		return nil, emptyError(t.path)
	}
	t.names, t.firstLine, t.mark = names, data[0].line, sniffMark(data, t.delimiter)
	if slices.ContainsFunc(data[0].cells, func(cell string) bool {
		return strings.Count(cell, "/")+strings.Count(cell, "-") == 2 && slashDate().MatchString(cell)
	}) {
		t.findDateOrder()
	}
	if skipped := len(records) - len(data) - min(len(names), 1); skipped > 0 {
		t.notes = append(t.notes, fmt.Sprintf("%s: skipped %s of titles or units above line %d", t.path, count(skipped, "line"), t.firstLine))
	}
	return t, t.nameFields(data, group)
}

// findDateOrder reads on until a date has a day above 12.
func (t *csvTable) findDateOrder() {
	for chunk := range t.chunks(sampleBytes) { // faults are reported when the rows are read
		_ = eachRecord(chunk.text, t.delimiter, func(r record) bool {
			for _, cell := range r.cells {
				parts := slashDate().FindStringSubmatch(cell)
				for i, order := range []string{"2/1", "1/2"} {
					if parts != nil && len(parts[i+1]) == 2 && parts[i+1] > "12" && chunk.line+r.line > t.firstLine {
						t.dayAndMonth = order
					}
				}
			}
			return t.dayAndMonth == ""
		})
		if t.dayAndMonth != "" {
			return
		}
	}
}

func (t *csvTable) nameFields(data []record, group string) error {
	names := slices.Clone(t.names)
	if len(names) > 0 && len(names[0]) > 1 && names[0][0] == '#' { // NumPy's savetxt
		names[0] = strings.TrimSpace(names[0][1:])
	} else if len(names) > 1 && names[0] == "#" && t.delimiter == ' ' {
		names = names[1:]
	}
	if len(names) > 0 && names[0] != "" && !slices.ContainsFunc(data, func(r record) bool { return len(r.cells) != len(names)+1 }) &&
		data[0].cells[len(names)] != "" && t.delimiter != ',' { // R's row names have no heading
		names = append([]string{""}, names...)
	}
	unnamed := names == nil || isNumbering(names)
	if names == nil {
		names = make([]string, len(trimEnd(data[0].cells)))
	}
	if len(names) > MaxColumns {
		return fmt.Errorf("%s: it has %d columns and the limit is %d; export fewer", t.path, len(names), MaxColumns)
	}
	for i, name := range names {
		f := sniffField(data, i)
		f.name = unguardCell(name)
		if unnamed && (t.names == nil || name != "") {
			f.name, f.group = fmt.Sprintf("%s[%s]", group, cmp.Or(name, strconv.Itoa(i))), group
		}
		t.fields = append(t.fields, f)
	}
	return nil
}

func trimEnd(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// sniffField tells what most of a column's first cells hold.
func sniffField(data []record, column int) field {
	f, balance := field{kind: numeric, typeName: "number"}, 0
	for _, r := range data[:min(len(data), 16)] {
		if column >= len(r.cells) {
			continue
		}
		cell := r.cells[column]
		if _, absent := wordValues[strings.ToLower(cell)]; absent {
			continue
		}
		if !isValue(cell) {
			balance--
			continue
		}
		balance++
		if _, isTime := parseTime(cell); isTime || strings.Count(cell, "/") == 2 {
			f.kind, f.typeName = clock, "time"
		} else if cell[0] == '[' {
			f.depth = 1
		}
	}
	if balance < 0 {
		return field{kind: textual, typeName: "text"}
	}
	return f
}

// A chunk is whole rows of text, the first of them on the given line.
type chunk struct {
	text []byte
	line int
}

// chunks cuts the file at line ends that lie outside quotes. Lines end in \n, whatever the file has.
func (t *csvTable) chunks(size int) iter.Seq2[chunk, error] {
	return produce(func(emit func(chunk) bool) error {
		size = min(size, int(t.file.size)+1)
		r := transform.NewReader(bufio.NewReaderSize(t.file.stream(), size), unicode.BOMOverride(transform.Nop))
		var rest []byte
		for line := 1; ; {
			text := append(make([]byte, 0, 2*len(rest)+size), rest...)
			n, err := io.ReadFull(r, text[len(rest):cap(text)])
			text = text[:len(rest)+n]
			last := err == io.EOF || err == io.ErrUnexpectedEOF
			if err != nil && !last {
				return fmt.Errorf("%s: %w", t.path, err)
			}
			if bytes.IndexByte(text[:max(len(text)-1, 0)], '\n') < 0 && bytes.IndexByte(text[:max(len(text)-2, 0)], '\r') >= 0 {
				text = bytes.ReplaceAll(text, []byte{'\r'}, []byte{'\n'})
			}
			end := len(text)
			if !last {
				end = lastRowEnd(text)
			}
			if rest = text[end:]; len(rest) > maxLineBytes {
				return fmt.Errorf("%s, line %d: a row is longer than the limit of %d bytes; close its quotes, or export the log as Parquet", t.path, line, maxLineBytes)
			}
			next := line + bytes.Count(text[:end], []byte{'\n'})
			if end > 0 && !emit(chunk{text[:end], line}) || last {
				return nil
			}
			line = next
		}
	})
}

// lastRowEnd returns the position after the last newline that is not inside a quoted cell.
func lastRowEnd(text []byte) (end int) {
	for at := 0; ; {
		open := bytes.IndexByte(text[at:], '"')
		if open < 0 {
			open = len(text) - at
		}
		if i := bytes.LastIndexByte(text[at:at+open], '\n'); i >= 0 {
			end = at + i + 1
		}
		if at += open + 1; at > len(text) {
			return end
		}
		if at > 1 && bytes.IndexByte([]byte("\n\t;|, \""), text[at-2]) < 0 {
			continue // inches, not the start of a cell
		}
		closing := bytes.IndexByte(text[at:], '"')
		if closing < 0 {
			return end
		}
		at += closing + 1
	}
}

func (t *csvTable) batches(ctx context.Context, want request) iter.Seq2[batch, error] {
	return mapAhead(ctx, t.chunks(chunkBytes), func(c chunk) (batch, error) {
		for ; c.line < t.firstLine && len(c.text) > 0; c.line++ {
			_, c.text, _ = bytes.Cut(c.text, []byte{'\n'})
		}
		return newRowParser(t, want, bytes.Count(c.text, []byte{'\n'})+1).parse(c)
	})
}
