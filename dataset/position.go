package dataset

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// A vector is numbered columns without names of their own: a file without a header, or a list column.
type vector struct {
	name  string
	items []string
}

// locate returns where a table keeps a schema's states and controls. Where it has
// none of their names, they are matched by position with a vector of their width.
func locate(ctx context.Context, t table, s Schema) (names, notes []string, err error) {
	h := t.describe()
	roles := [][]string{s.States, s.Controls}
	unknown := func(names []string) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool {
			_, err := h.variable(name)
			list, _, _ := splitItem(name)
			return err == nil || len(h.find(name)) > 0 || list != "" && len(h.find(list)) > 0
		})
	}
	all := slices.Concat(roles...)
	if !unknown(all) {
		return all, nil, nil
	}
	vectors, err := vectorsOf(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	if len(vectors) == 1 && len(vectors[0].items) == len(all) {
		return vectors[0].items, []string{positionNote(all, vectors[0])}, nil
	}
	for i, role := range roles {
		if len(role) == 0 {
			continue
		}
		fitting := slices.DeleteFunc(slices.Clone(vectors), func(v vector) bool {
			return len(v.items) != len(role) || looksLikeControl(v.name) && i == 0 || hasWord(v.name, stateWords) && !looksLikeControl(v.name) && i == 1
		})
		if named := slices.DeleteFunc(slices.Clone(fitting), func(v vector) bool { return !looksLikeControl(v.name) && !hasWord(v.name, stateWords) }); len(named) > 0 {
			fitting = named
		}
		if len(fitting) != 1 || slices.Contains(names, fitting[0].items[0]) {
			return all, nil, positionError(h, role, vectors)
		}
		names, notes = append(names, fitting[0].items...), append(notes, positionNote(role, fitting[0]))
	}
	return names, []string{strings.Join(notes, "; ")}, nil
}

func positionNote(names []string, v vector) string {
	return fmt.Sprintf("%s are taken, in that order, from the unnamed columns of %q", abridge(strings.Join(names, ", ")), v.name)
}

// positionError is nil for a table without vectors, whose missing column is reported by name.
func positionError(h *header, names []string, vectors []vector) error {
	if len(vectors) == 0 {
		return nil
	}
	var widths []string
	for _, v := range vectors[:min(len(vectors), 8)] {
		widths = append(widths, fmt.Sprintf("%s has %d", abridge(v.name), len(v.items)))
	}
	return &ColumnError{h.path, names[0], fmt.Sprintf("is missing, and the %s cannot be matched by position (%s); name the columns as %s",
		count(len(names), "name"), strings.Join(widths, ", "), vectors[0].items[0])}
}

func vectorsOf(ctx context.Context, t table) ([]vector, error) {
	shapes, err := firstShapes(ctx, t)
	if err != nil {
		return nil, err
	}
	var vectors []vector
	for i, f := range t.describe().fields {
		switch last := len(vectors) - 1; {
		case f.group != "" && last >= 0 && vectors[last].name == f.group:
			vectors[last].items = append(vectors[last].items, f.name)
		case f.group != "":
			vectors = append(vectors, vector{f.group, []string{f.name}})
		case shapes[i].items > 0:
			vectors = append(vectors, vector{f.name, itemNames(f.name, shapes[i].items)})
		}
	}
	return vectors, nil
}

func itemNames(list string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = itemName(list, i)
	}
	return names
}

// A shape describes a list column by its first rows.
type shape struct {
	items  int  // the length of the innermost lists
	ragged bool // whether that length varies
}

// firstShapes returns the shapes of the lists of numbers in a table, by field.
func firstShapes(ctx context.Context, t table) (map[int]shape, error) {
	want, shapes := request{label: none, lenient: true}, map[int]shape{}
	for i, f := range t.describe().fields {
		if (f.depth == 1 || f.depth == 2) && (f.kind == numeric || f.kind == clock) {
			want.numbers = append(want.numbers, i)
		}
	}
	if len(want.numbers) == 0 {
		return shapes, nil
	}
	for b, err := range t.batches(ctx, want) {
		if err != nil {
			return nil, err
		}
		arrays, err := decode(ctx, b, len(want.numbers))
		for i, a := range arrays {
			if err == nil {
				shapes[want.numbers[i]] = shapeOf(a.offsets[len(a.offsets)-1])
			}
		}
		if err != nil || b.rows() > 0 {
			return shapes, err
		}
	}
	return shapes, nil
}

func shapeOf(offsets []int) (s shape) {
	for i := 1; i < len(offsets); i++ {
		if n := offsets[i] - offsets[i-1]; n > 0 {
			s = shape{min(max(s.items, n), MaxColumns), s.ragged || s.items > 0 && n != s.items}
		}
	}
	return s
}
