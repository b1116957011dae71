// Package files opens a path as one table: a file of any format, a glob, a folder of files, or a folder per run.
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/planner/dataset/internal/arrowfile"
	"example.com/planner/dataset/internal/blob"
	"example.com/planner/dataset/internal/csvfile"
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/numpyfile"
	"example.com/planner/dataset/internal/parquetfile"
	"example.com/planner/dataset/internal/table"
)

var (
	binaryExtensions = []string{".arrow", ".arrows", ".arrow_file", ".stream", ".ipc", ".feather", ".parquet", ".parq", ".pq", ".npz", ".npy"}
	textExtensions   = []string{".csv", ".tsv", ".tab"}
	// looseExtensions are logs only in a folder that has no others, where they are not notes.
	looseExtensions = []string{".txt", ".dat"}
)

func extension(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
}

// stem returns a path without its extension.
func stem(path string) string {
	path = strings.TrimSuffix(path, ".gz")
	return strings.TrimSuffix(path, filepath.Ext(path))
}

// Open reads the headers of a file, glob or folder, or of standard input for "-".
func Open(path string) (table.Table, error) {
	roots := []string{path}
	info, err := os.Stat(path)
	switch {
	case path == "-" || err == nil && !info.IsDir():
		return openFile(path, "column", true)
	case errors.Is(err, fs.ErrNotExist):
		if roots, _ = filepath.Glob(path); len(roots) == 0 { // a malformed pattern matches nothing
			return nil, fmt.Errorf("%s: there is no such file or folder; check the path", path)
		}
	case err != nil:
		return nil, err
	}
	var files []string
	for _, root := range roots {
		found, err := findLogs(root)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	switch len(files) {
	case 0:
		return nil, fmt.Errorf("%s: it holds no Arrow, Feather, Parquet, NumPy or CSV file; name the folder of the logs", path)
	case 1:
		return openFile(files[0], "column", true)
	}
	return openFolder(path, files)
}

// findLogs lists the logs in a folder and below it. A file is a log whatever its name.
func findLogs(root string) ([]string, error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{root}, err
	}
	if _, err := os.Stat(filepath.Join(root, "meta", "info.json")); err == nil {
		root = filepath.Join(root, "data") // LeRobot keeps other tables beside its episodes
	}
	var logs, loose []string
	err := filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := strings.ContainsAny(entry.Name()[:1], "._") && filepath.Clean(path) != filepath.Clean(root)
		switch ext := extension(path); {
		case hidden && entry.IsDir():
			return filepath.SkipDir
		case hidden || entry.IsDir():
		case slices.Contains(binaryExtensions, ext) || slices.Contains(textExtensions, ext):
			logs = append(logs, path)
		case slices.Contains(looseExtensions, ext):
			loose = append(loose, path)
		}
		return nil
	})
	if len(logs) == 0 {
		return loose, err
	}
	return logs, err
}

// openFile picks a reader by a file's first bytes. group names columns that have no names.
func openFile(path, group string, alone bool) (table.Table, error) {
	file, err := blob.Open(path, alone)
	if err != nil {
		return nil, err
	}
	head := string(file.Head(8))
	starts := func(magic string) bool { return strings.HasPrefix(head, magic) }
	switch {
	case file.Size == 0:
		return nil, table.EmptyError(file.Path)
	case starts(arrowfile.Magic) || starts(arrowfile.Continuation):
		return arrowfile.Open(file)
	case starts(parquetfile.Magic):
		return parquetfile.Open(file)
	case starts("PK\x03\x04"):
		return numpyfile.OpenArchive(file)
	case starts(numpyfile.Magic):
		return numpyfile.OpenArray(file, group)
	case starts("FEA1"):
		return nil, fmt.Errorf("%s: it is Feather version 1; write it again as version 2, the default since 2020", file.Path)
	case starts("\xd0\xcf\x11\xe0"):
		return nil, table.WorkbookError(file.Path)
	}
	t, err := csvfile.Open(file, group)
	if err != nil && slices.Contains(binaryExtensions, extension(path)) {
		return nil, &damage.Error{Path: file.Path, Cause: fmt.Errorf("it does not begin as a %s file does", extension(path))}
	}
	return t, err
}
