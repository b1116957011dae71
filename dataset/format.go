package dataset

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"example.com/planner/dataset/internal/arrowfile"
	"example.com/planner/dataset/internal/canonical"
	"example.com/planner/dataset/internal/csvfile"
	"example.com/planner/dataset/internal/parquetfile"
)

// Format is a file format that the canonical table can be written in.
type Format int

// The formats. CSV and TSV cannot embed a problem.
const (
	ArrowFile Format = iota
	ArrowStream
	Parquet
	CSV
	TSV
)

// FormatOf picks a format by a file's extension: an Arrow file, unless it names another.
func FormatOf(path string) (Format, error) {
	switch ext := strings.ToLower(filepath.Ext(path)); ext {
	case ".arrows", ".stream":
		return ArrowStream, nil
	case ".parquet", ".parq", ".pq":
		return Parquet, nil
	case ".csv":
		return CSV, nil
	case ".tsv":
		return TSV, nil
	case ".npz", ".npy", ".xlsx", ".json", ".jsonl", ".yaml", ".gz", ".zst", ".zip":
		return 0, fmt.Errorf("cannot write %s: %s is not a format for runs; end the name in .arrow, .arrows, "+
			".parquet, .csv or .tsv", path, ext)
	}
	return ArrowFile, nil
}

// EmbedsProblem reports whether the format has room for a problem.
func (f Format) EmbedsProblem() bool { return f != CSV && f != TSV }

func (f Format) newEncoder(w io.Writer, first []canonical.Column, problem string) (canonical.Encoder, error) {
	switch f {
	case ArrowStream:
		return arrowfile.NewStreamEncoder(w, first, problem), nil
	case Parquet:
		return parquetfile.NewEncoder(w, first, problem), nil
	case CSV:
		return csvfile.NewEncoder(w, ',', first)
	case TSV:
		return csvfile.NewEncoder(w, '\t', first)
	}
	return arrowfile.NewFileEncoder(w, first, problem)
}
