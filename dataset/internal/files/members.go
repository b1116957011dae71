package files

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/planner/dataset/internal/table"
)

// A member is one file, or the files of one run that lie side by side.
type member struct {
	name  string
	paths []string
}

func (m member) open() (table.Table, error) {
	if len(m.paths) == 1 {
		return openFile(m.paths[0], "column", false)
	}
	return openJoined(m.paths)
}

// membersOf joins the files of each directory if they are parts of one run, and otherwise takes each by itself.
func membersOf(files []string) []member {
	slices.SortFunc(files, func(a, b string) int {
		return cmp.Or(strings.Compare(filepath.Dir(a), filepath.Dir(b)), strings.Compare(a, b))
	})
	var single, joined []member
	for _, file := range files {
		single = append(single, member{stem(file), []string{file}})
		if last := len(joined) - 1; last >= 0 && joined[last].name == filepath.Dir(file) {
			joined[last].paths = append(joined[last].paths, file)
		} else {
			joined = append(joined, member{filepath.Dir(file), []string{file}})
		}
	}
	if areParts(joined[0].paths) {
		return joined
	}
	return single
}

// areParts reports whether a few files hold different columns of one run: their
// names differ by more than a number, and no two have the same header.
func areParts(paths []string) bool {
	if len(paths) < 2 || len(paths) > 16 {
		return false
	}
	seen := map[string]bool{}
	for _, path := range paths {
		t, err := openFile(path, strings.Map(dropDigits, filepath.Base(stem(path))), false)
		if err != nil {
			continue // reported when the file is read
		}
		var names []string
		for _, f := range t.Describe().Fields {
			names = append(names, table.Fold(f.Name))
		}
		if slices.Sort(names); seen[fmt.Sprint(names)] {
			return false
		}
		seen[fmt.Sprint(names)] = true
	}
	return len(seen) > 1
}

func dropDigits(r rune) rune {
	if r >= '0' && r <= '9' {
		return -1
	}
	return r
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
		name := strings.TrimPrefix(strings.Join(parts[i], "/"), "run=") // a partition, as Spark and pyarrow write them
		if seen[name] {
			name += filepath.Ext(members[i].paths[0])
		}
		members[i].name, seen[name] = name, true
	}
}
