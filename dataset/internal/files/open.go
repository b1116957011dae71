// Package files opens a path as one table: a file of any format, a glob, a folder of files, or a folder per run.
package files

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/planner/dataset/internal/arrowfile"
	"example.com/planner/dataset/internal/blob"
	"example.com/planner/dataset/internal/csvfile"
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/jsonfile"
	"example.com/planner/dataset/internal/notation"
	"example.com/planner/dataset/internal/numpyfile"
	"example.com/planner/dataset/internal/parquetfile"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/internal/phrase"
)

// Open reads the headers of a file, glob or folder, or of standard input for "-".
func Open(path string) (t table.Table, err error) {
	logs, skipped, err := find(path)
	switch {
	case err != nil:
		return nil, err
	case len(logs) == 1 && (logs[0] == path || len(partitionKeys(logs[0])) == 0):
		t, err = openFile(logs[0], "column", true)
	default:
		t, err = newFolder(path, membersOf(logs))
	}
	if err == nil && len(skipped) > 0 {
		for i := range skipped {
			skipped[i] = strings.TrimPrefix(skipped[i], filepath.Clean(path)+string(filepath.Separator))
		}
		h := t.Describe()
		h.Notes = append(h.Notes, path+": not read, as hidden, repeated or unlike the logs: "+phrase.List(skipped))
	}
	return t, err
}

// List returns the files that Open reads.
func List(path string) ([]string, error) {
	logs, _, err := find(path)
	return logs, err
}

const headBytes = 32

var jsonStart = notation.LazyPattern(`^\x{feff}?\s*(\[\s*)?\{\s*"`)

// openFile picks a reader by a file's first bytes. group names columns that have no names.
func openFile(path, group string, alone bool) (table.Table, error) {
	file, err := blob.Open(path, alone)
	if err != nil {
		return nil, err
	}
	head := string(file.Head(headBytes))
	starts := func(magic string) bool { return strings.HasPrefix(head, magic) }
	if err := foreignError(file.Path, head); err != nil {
		return nil, err
	}
	switch {
	case file.Size == 0:
		return nil, table.EmptyError(file.Path)
	case starts(arrowfile.Magic) || starts(arrowfile.Continuation):
		return arrowfile.Open(file)
	case starts(parquetfile.Magic):
		return parquetfile.Open(file)
	case starts("PK\x03\x04"):
		return openArchive(file, group)
	case starts(numpyfile.Magic):
		return numpyfile.OpenArray(file, group)
	case jsonStart().MatchString(head):
		return jsonfile.Open(file)
	}
	t, err := csvfile.Open(file, group)
	if err != nil && slices.Contains(binaryExtensions, extension(path)) {
		return nil, &damage.Error{Path: file.Path, Cause: fmt.Errorf("it does not begin as a %s file does", extension(path))}
	}
	return t, err
}
