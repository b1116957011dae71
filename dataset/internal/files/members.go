package files

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"example.com/planner/dataset/internal/naming"
	"example.com/planner/dataset/internal/table"
)

// A member is one file or sheet, or the files of one run that lie side by side.
type member struct {
	name  string
	paths []string
	open  func() (table.Table, error)
	// keys holds the cells of the columns that its folders stand for.
	keys map[string]string
}

func (m member) openFiles() (table.Table, error) {
	if len(m.paths) == 1 {
		return openFile(m.paths[0], "column", false)
	}
	return openJoined(m.paths)
}

// membersOf joins the files of each directory if they are parts of one run, and otherwise takes each by itself.
func membersOf(files []string) []member {
	slices.SortFunc(files, func(a, b string) int {
		dirA, dirB := filepath.Dir(a), filepath.Dir(b)
		return cmp.Or(naming.Compare(dirA, dirB), strings.Compare(dirA, dirB), naming.Compare(a, b), strings.Compare(a, b))
	})
	var single, joined []member
	for _, file := range files {
		single = append(single, member{name: stem(file), paths: []string{file}})
		if last := len(joined) - 1; last >= 0 && joined[last].name == filepath.Dir(file) {
			joined[last].paths = append(joined[last].paths, file)
		} else {
			joined = append(joined, member{name: filepath.Dir(file), paths: []string{file}})
		}
	}
	members := single
	if areParts(joined[0].paths) {
		members = joined
	}
	for i, m := range members {
		members[i].open = m.openFiles
		members[i].keys = partitionKeys(m.paths[0])
	}
	nameMembers(members)
	return members
}

// areParts reports whether files hold different columns of one run, which they do unless most are alike.
func areParts(paths []string) bool {
	const enough = 32
	if len(paths) < 2 {
		return false
	}
	var tables []table.Table
	for _, path := range paths[:min(len(paths), enough)] {
		t, err := openFile(path, naming.WithoutNumbers(filepath.Base(stem(path))), false)
		if err == nil { // a fault is reported when the file is read
			tables = append(tables, t)
		}
	}
	for _, t := range tables {
		isAlike := func(other table.Table) bool { return other == t || areAlike(t, other) }
		unlike := slices.DeleteFunc(slices.Clone(tables), isAlike)
		if 2*len(unlike) < len(tables) {
			return false
		}
	}
	return len(tables) > 1
}

// areAlike reports whether most of the data columns of the narrower of two tables are in the other.
func areAlike(a, b table.Table) bool {
	var names [2]map[string]bool
	for i, t := range []table.Table{a, b} {
		names[i] = map[string]bool{}
		for _, f := range t.Describe().Fields {
			if f.Name != "" && naming.RoleOf(f.Name) == naming.Data {
				names[i][table.Fold(f.Name)] = true
			}
		}
	}
	shared := 0
	for name := range names[0] {
		if names[1][name] {
			shared++
		}
	}
	return 2*shared > min(len(names[0]), len(names[1]))
}

// partitionKeys returns the columns that the folders above a file stand for, as in run=7/part-0.parquet.
func partitionKeys(path string) map[string]string {
	keys := map[string]string{}
	for folder := range strings.SplitSeq(filepath.ToSlash(filepath.Dir(path)), "/") {
		key, value, found := strings.Cut(folder, "=")
		if plain, err := url.PathUnescape(value); err == nil {
			value = plain
		}
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		}
		if found && key != "" {
			keys[key] = value
		}
	}
	return keys
}

// nameMembers drops the leading and trailing parts of the path that all members share.
func nameMembers(members []member) {
	parts := make([][]string, len(members))
	for i, m := range members {
		parts[i] = strings.Split(filepath.ToSlash(m.name), "/")
	}
	trim := func(end func([]string) string, rest func([]string) []string) {
		for !slices.ContainsFunc(parts, func(p []string) bool { return len(p) == 1 || end(p) != end(parts[0]) }) {
			for i := range parts {
				parts[i] = rest(parts[i])
			}
		}
	}
	trim(func(p []string) string { return p[0] }, func(p []string) []string { return p[1:] })
	trim(func(p []string) string { return p[len(p)-1] }, func(p []string) []string { return p[:len(p)-1] })
	seen := map[string]bool{}
	for i := range members {
		name := strings.Join(parts[i], "/")
		if seen[name] {
			name += filepath.Ext(members[i].paths[0])
		}
		members[i].name = name
		seen[name] = true
	}
}
