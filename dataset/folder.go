package dataset

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"example.com/planner/trajectory"
)

// A folder is the rows of many members, one after another. Each member is a run, unless a column names runs.
type folder struct {
	*header
	members []member
	// qualify puts a member's name before its run IDs, for files that each number their runs afresh.
	qualify bool
}

// A member is one file, or the files of one run that lie side by side.
type member struct {
	name  string
	paths []string
}

func (m member) open() (table, error) {
	if len(m.paths) == 1 {
		return openFile(m.paths[0], "column")
	}
	return openJoined(m.paths)
}

func openFolder(path string, files []string) (table, error) {
	f := &folder{members: membersOf(files)}
	first, err := f.members[0].open()
	if err != nil {
		return nil, err
	}
	h := *first.describe()
	h.path, h.format = path, fmt.Sprintf("%s, %d files", h.format, len(files))
	f.header = &h
	nameMembers(f.members)
	return f, nil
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
		t, err := openFile(path, strings.Map(dropDigits, filepath.Base(stem(path))))
		if err != nil {
			continue // reported when the file is read
		}
		var names []string
		for _, f := range t.describe().fields {
			names = append(names, fold(f.name))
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

// smallFileBytes is the size up to which whole files are read side by side.
const smallFileBytes = 1 << 20

func (f *folder) batches(ctx context.Context, want request) iter.Seq2[batch, error] {
	return produce(func(emit func(batch) bool) error {
		for batches, err := range mapAhead(ctx, sequenceOf(f.members), func(m member) (iter.Seq2[batch, error], error) { return f.read(ctx, m, want) }) {
			if err != nil {
				return err
			}
			for b, err := range batches {
				if err != nil || !emit(b) {
					return err
				}
			}
		}
		return nil
	})
}

// read returns a member's batches. Those of a small file are parsed at once.
func (f *folder) read(ctx context.Context, m member, want request) (iter.Seq2[batch, error], error) {
	t, err := m.open()
	if err != nil {
		return nil, err
	}
	own, err := want.translated(f.header, t.describe())
	if err != nil {
		return nil, err
	}
	batches := produce(func(emit func(batch) bool) error {
		rows := 0
		for b, err := range t.batches(ctx, own) {
			if err == nil {
				b, err = f.label(b, m, want)
			}
			if err != nil || !emit(b) {
				return err
			}
			rows += b.rows()
		}
		if rows == 0 && want.label == none {
			return emptyError(t.describe().path)
		}
		return nil
	})
	if t.describe().bytes > smallFileBytes {
		return batches, nil
	}
	all, err := collect(batches)
	return sequenceOf(all), err
}

func (f *folder) label(b batch, m member, want request) (batch, error) {
	if want.label == none {
		return labelled{b, oneLabel(parseID(m.name), b.rows())}, nil
	}
	if !f.qualify {
		return b, nil
	}
	own, err := b.labels()
	if err != nil {
		return nil, err
	}
	runs := &labels{}
	for i, end := range own.ends {
		runs.add(trajectory.TextID(m.name+"/"+own.id(i).String()), int(end)-own.start(i))
	}
	return labelled{b, runs}, nil
}

// translated returns the request for the same names in another header.
func (want request) translated(from, to *header) (request, error) {
	own := want
	own.numbers = append(slices.Clone(want.numbers), want.label)
	for i, index := range own.numbers {
		if index == none {
			continue
		}
		f := from.fields[index]
		if index < len(to.fields) && to.fields[index].name == f.name && to.fields[index].kind != opaque && to.fields[index].depth == f.depth {
			continue
		}
		var err error
		if own.numbers[i], err = to.require(f.name); err != nil {
			return own, err
		}
		if to.fields[own.numbers[i]].depth != f.depth {
			return own, &ColumnError{to.path, f.name, "is nested otherwise than in the first file; write all files alike"}
		}
	}
	own.numbers, own.label = own.numbers[:len(want.numbers)], own.numbers[len(want.numbers)]
	return own, nil
}

// restartsRuns reports whether the first two members begin with the same run and step.
func (f *folder) restartsRuns(ctx context.Context, want request) bool {
	var firsts []string
	for _, m := range f.members[:min(2, len(f.members))] {
		batches, err := f.read(ctx, m, want)
		if err != nil {
			return false // reported when the rows are read
		}
		for b, err := range batches {
			if err == nil && b.rows() > 0 {
				firsts = append(firsts, firstKey(b, want))
			}
			break
		}
	}
	return len(firsts) == 2 && firsts[0] != "" && firsts[0] == firsts[1]
}

func firstKey(b batch, want request) string {
	runs, err := b.labels()
	if err != nil {
		return ""
	}
	key := runs.id(0).String()
	for i := range want.numbers {
		order, err := b.numbers(i, nil)
		if err != nil {
			return ""
		}
		key += fmt.Sprint(" ", order.values[0])
	}
	return key
}
