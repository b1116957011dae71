package dataset

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

func openPath(path string) (table, error) {
	roots := []string{path}
	info, err := os.Stat(path)
	switch {
	case path == "-" || err == nil && !info.IsDir():
		return openFile(path, "column")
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
		return openFile(files[0], "column")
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
func openFile(path, group string) (table, error) {
	file, err := openBlob(path)
	if err != nil {
		return nil, err
	}
	head := string(file.head(8))
	starts := func(magic string) bool { return strings.HasPrefix(head, magic) }
	switch {
	case file.size == 0:
		return nil, emptyError(file.path)
	case starts(ipcMagic) || starts("\xff\xff\xff\xff"):
		return openIPC(file)
	case starts(parquetMagic):
		return openParquet(file)
	case starts("PK\x03\x04"):
		return openNPZ(file)
	case starts(npyMagic):
		return openNPY(file, group)
	case starts("FEA1"):
		return nil, fmt.Errorf("%s: it is Feather version 1; write it again as version 2, the default since 2020", file.path)
	case starts("\xd0\xcf\x11\xe0"):
		return nil, workbookError(file.path)
	}
	t, err := openCSV(file, group)
	if err != nil && slices.Contains(binaryExtensions, extension(path)) {
		return nil, &DamagedError{file.path, fmt.Errorf("it does not begin as a %s file does", extension(path))}
	}
	return t, err
}

func workbookError(path string) error {
	return fmt.Errorf("%s: it is a spreadsheet workbook; save the sheet as CSV", path)
}
