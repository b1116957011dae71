package csvfile

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"iter"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/planner/dataset/internal/seq"
	"example.com/planner/dataset/internal/table"
)

// chunkBytes keeps a chunk in the cache, unless a table is so wide that it would have few rows.
func (t *csvTable) chunkBytes() int {
	const least, perColumn, most = 256 << 10, 1 << 10, 8 << 20
	return min(max(len(t.Fields)*perColumn, least), most)
}

// A chunk is whole rows of text, the first of them on the given line.
type chunk struct {
	text string
	line int
}

// chunks cuts the file at line ends that lie outside quotes. Lines end in \n, whatever the file has.
func (t *csvTable) chunks(size int) iter.Seq2[chunk, error] {
	return seq.Produce(func(emit func(chunk) bool) error {
		size = min(size, int(t.file.Size)+1)
		buffered := bufio.NewReaderSize(t.file.Stream(), min(size, sampleBytes))
		r := transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
		var text, rest []byte
		for line := 1; ; {
			text = append(slices.Grow(text[:0], 2*len(rest)+size), rest...)
			n, err := io.ReadFull(r, text[len(rest):cap(text)])
			text = text[:len(rest)+n]
			last := err == io.EOF || err == io.ErrUnexpectedEOF
			if err != nil && !last {
				return fmt.Errorf("%s: %w", t.Path, err)
			}
			if endsLinesWithCR(text) {
				text = bytes.ReplaceAll(text, []byte{'\r'}, []byte{'\n'})
			}
			end := len(text)
			if !last {
				end = lastRowEnd(text)
			}
			rest = append(rest[:0], text[end:]...)
			if len(rest) > table.MaxLineBytes {
				return fmt.Errorf("%s, line %d: a row is longer than the limit of %d bytes; close its quotes, "+
					"or export the log as Parquet", t.Path, line, table.MaxLineBytes)
			}
			next := line + bytes.Count(text[:end], []byte{'\n'})
			if end > 0 && !emit(chunk{string(text[:end]), line}) {
				return nil
			}
			if last {
				return nil
			}
			line = next
		}
	})
}

// endsLinesWithCR reports whether text has a \r but no \n, leaving out a line end at its own end.
func endsLinesWithCR(text []byte) bool {
	hasLF := bytes.IndexByte(text[:max(len(text)-len("\n"), 0)], '\n') >= 0
	return !hasLF && bytes.IndexByte(text[:max(len(text)-len("\r\n"), 0)], '\r') >= 0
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
		at += open + 1
		if at > len(text) {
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
