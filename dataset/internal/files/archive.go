package files

import (
	"archive/zip"
	"fmt"
	"slices"
	"strings"

	"example.com/planner/dataset/internal/blob"
	"example.com/planner/dataset/internal/csvfile"
	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/numpyfile"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/dataset/internal/workbook"
	"example.com/planner/internal/phrase"
)

// openArchive opens the formats that are zip files.
func openArchive(file *blob.Blob, group string) (table.Table, error) {
	archive, err := zip.NewReader(file, file.Size)
	if err != nil {
		return nil, &damage.Error{Path: file.Path, Cause: err}
	}
	has := func(suffix string) bool {
		return slices.ContainsFunc(archive.File, func(f *zip.File) bool { return strings.HasSuffix(f.Name, suffix) })
	}
	switch {
	case has(".npy"):
		return numpyfile.OpenArchive(file, archive)
	case has("workbook.xml"):
		return openWorkbook(file, group)
	case has("mimetype") || has("[Content_Types].xml"):
		return nil, fmt.Errorf("%s: it is an office document other than xlsx; save the sheet as xlsx or CSV", file.Path)
	}
	return nil, fmt.Errorf("%s: it is a zip archive without NumPy arrays; unpack it, and name the folder", file.Path)
}

// openWorkbook reads the largest sheet, and those with its columns, as the files of a folder are read.
func openWorkbook(file *blob.Blob, group string) (table.Table, error) {
	sheets, err := workbook.Read(file)
	if err != nil {
		return nil, err
	}
	if len(sheets) == 0 {
		return nil, table.EmptyError(file.Path)
	}
	open := func(s workbook.Sheet) (table.Table, error) {
		return csvfile.Open(blob.Of(fmt.Sprintf("%s, sheet %q", file.Path, phrase.Abridge(s.Name)), s.Text), group)
	}
	largest, err := open(slices.MaxFunc(sheets, func(a, b workbook.Sheet) int { return len(a.Text) - len(b.Text) }))
	if err != nil {
		return nil, err
	}
	var members []member
	var others []string
	for _, s := range sheets {
		if t, err := open(s); err == nil && areAlike(largest, t) {
			members = append(members, member{name: s.Name, open: func() (table.Table, error) { return t, nil }})
		} else {
			others = append(others, s.Name)
		}
	}
	t := largest
	if len(members) > 1 {
		if t, err = newFolder(file.Path, members); err != nil {
			return nil, err
		}
	}
	h := t.Describe()
	h.Format = "xlsx"
	if len(others) > 0 {
		h.Notes = append(h.Notes, file.Path+": sheets not read, as unlike its largest: "+phrase.List(others))
	}
	return t, nil
}
