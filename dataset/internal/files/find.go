package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/planner/dataset/internal/table"
)

var (
	binaryExtensions = []string{
		".arrow", ".arrows", ".arrow_file", ".stream", ".ipc", ".feather", ".parquet", ".parq", ".pq", ".npz", ".npy",
	}
	logExtensions = append([]string{".csv", ".tsv", ".tab", ".jsonl", ".ndjson", ".xlsx"}, binaryExtensions...)
	// prose is never taken for a log, and not worth a note.
	proseExtensions = []string{".md", ".yaml", ".yml", ".html"}
	proseNames      = []string{"readme", "license", "licence", "_success"}
)

// uncompressed returns a path without the ending of a compressor.
func uncompressed(path string) string {
	if slices.Contains([]string{".gz", ".zst", ".zstd"}, strings.ToLower(filepath.Ext(path))) {
		return strings.TrimSuffix(path, filepath.Ext(path))
	}
	return path
}

func extension(path string) string { return strings.ToLower(filepath.Ext(uncompressed(path))) }

// stem returns a path without its extension.
func stem(path string) string {
	path = uncompressed(path)
	return strings.TrimSuffix(path, filepath.Ext(path))
}

// A search sorts the files under some roots.
type search struct {
	// logs are named as logs are, others may be logs, and skipped are not.
	logs, others, skipped []string
	// visited holds the real paths seen, so that a link neither loops nor doubles a file.
	visited map[string]bool
}

// find returns the logs of a file, glob or folder, and the other files that lie among them.
func find(path string) (logs, skipped []string, err error) {
	roots := []string{path}
	info, err := os.Stat(path)
	switch {
	case path == "-" || err == nil && !info.IsDir():
		return roots, nil, nil
	case errors.Is(err, fs.ErrNotExist):
		roots, _ = filepath.Glob(path)
		if len(roots) == 0 { // a malformed pattern matches nothing
			return nil, nil, fmt.Errorf("%s: there is no such file or folder; check the path", path)
		}
	case err != nil:
		return nil, nil, err
	}
	f := &search{visited: map[string]bool{}}
	for _, root := range roots {
		if _, err := os.Stat(filepath.Join(root, "meta", "info.json")); err == nil {
			root = filepath.Join(root, "data") // LeRobot keeps other tables beside its episodes
		}
		if err := f.visit(root, true); err != nil {
			return nil, nil, err
		}
	}
	if err := f.sortOthers(); err != nil {
		return nil, nil, err
	}
	if len(f.logs) == 0 {
		return nil, nil, fmt.Errorf("%s: it holds no table of numbers; name the folder of the logs", path)
	}
	return f.logs, f.skipped, nil
}

// visit adds a file, or the files in and below a folder. A file that the user named is a log whatever it is called.
func (f *search) visit(path string, named bool) error {
	name := strings.ToLower(filepath.Base(path))
	isProse := slices.Contains(proseExtensions, extension(name)) || slices.Contains(proseNames, stem(name))
	if !named && (name[0] == '.' || isProse) {
		return nil
	}
	real, err := filepath.EvalSymlinks(path)
	if err != nil {
		return fmt.Errorf("%s: it cannot be reached (%w); mend or remove it", path, err)
	}
	info, err := os.Stat(real)
	if err != nil {
		return err
	}
	real, _ = filepath.Abs(real) // on failure all are "", and so reported as skipped
	isTemporary := name[0] == '_' || name[0] == '~'
	isSpecial := !info.IsDir() && !info.Mode().IsRegular()
	if f.visited[real] || !named && (isTemporary || isSpecial) {
		f.skipped = append(f.skipped, path)
		return nil
	}
	f.visited[real] = true
	switch {
	case info.IsDir():
		return f.visitFolder(path)
	case named || slices.Contains(logExtensions, extension(name)):
		f.logs = append(f.logs, path)
	default:
		f.others = append(f.others, path)
	}
	return nil
}

func (f *search) visitFolder(path string) error {
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if err := f.visit(filepath.Join(path, entry.Name()), false); err != nil {
			return err
		}
	}
	return err
}

// sortOthers takes a file of any other name for a log if it has the columns of the first log, and is no backup of one.
// Where no file is named as a log, all tables of numbers are taken.
func (f *search) sortOthers() (fault error) {
	var first table.Table
	isLog := map[string]bool{}
	for _, path := range f.logs {
		isLog[path] = true
	}
	if len(f.logs) > 0 && len(f.others) > 0 {
		first, fault = openFile(f.logs[0], "column", false)
		if fault != nil {
			return fault
		}
	}
	for _, path := range f.others {
		t, err := openFile(path, "column", false)
		switch {
		case errors.Is(err, fs.ErrPermission):
			return err
		case err != nil:
			fault = err
		case isLog[strings.TrimSuffix(path, "~")] || isLog[stem(path)]:
		case first == nil && hasNumbers(t) || first != nil && areAlike(first, t):
			f.logs = append(f.logs, path)
			continue
		}
		f.skipped = append(f.skipped, path)
	}
	if len(f.logs) > 0 {
		return nil
	}
	return fault
}

func hasNumbers(t table.Table) bool {
	return slices.ContainsFunc(t.Describe().Fields, func(f table.Field) bool { return f.Kind == table.Numeric })
}
