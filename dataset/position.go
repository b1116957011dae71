package dataset

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/planner/dataset/internal/naming"
	"example.com/planner/dataset/internal/phrase"
	"example.com/planner/dataset/internal/table"
)

// A vector is numbered columns without names of their own: a file without a header, or a list column.
type vector struct {
	name  string
	items []string
}

// locate returns where a table keeps a schema's states and controls. Where it has
// none of their names, they are matched by position with a vector of their width.
func locate(ctx context.Context, t table.Table, s Schema) (names, notes []string, err error) {
	h := t.Describe()
	roles := [][]string{s.States, s.Controls}
	unknown := func(names []string) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool {
			_, err := findVariable(h, name)
			list, _, _ := splitItem(name)
			return err == nil || len(h.Find(name)) > 0 || list != "" && len(h.Find(list)) > 0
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
			return len(v.items) != len(role) || naming.LooksLikeControl(v.name) && i == 0 || naming.HasWord(v.name, naming.StateWords) && !naming.LooksLikeControl(v.name) && i == 1
		})
		if named := slices.DeleteFunc(slices.Clone(fitting), func(v vector) bool {
			return !naming.LooksLikeControl(v.name) && !naming.HasWord(v.name, naming.StateWords)
		}); len(named) > 0 {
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
	return fmt.Sprintf("%s are taken, in that order, from the unnamed columns of %q", phrase.Abridge(strings.Join(names, ", ")), v.name)
}

// positionError is nil for a table without vectors, whose missing column is reported by name.
func positionError(h *table.Header, names []string, vectors []vector) error {
	if len(vectors) == 0 {
		return nil
	}
	var widths []string
	for _, v := range vectors[:min(len(vectors), 8)] {
		widths = append(widths, fmt.Sprintf("%s has %d", phrase.Abridge(v.name), len(v.items)))
	}
	return table.ColumnErrorf(h.Path, names[0], "is missing, and the %s cannot be matched by position (%s); name the columns as %s",
		phrase.Count(len(names), "name"), strings.Join(widths, ", "), vectors[0].items[0])
}

func vectorsOf(ctx context.Context, t table.Table) ([]vector, error) {
	shapes, err := firstShapes(ctx, t)
	if err != nil {
		return nil, err
	}
	var vectors []vector
	for i, f := range t.Describe().Fields {
		switch last := len(vectors) - 1; {
		case f.Group != "" && last >= 0 && vectors[last].name == f.Group:
			vectors[last].items = append(vectors[last].items, f.Name)
		case f.Group != "":
			vectors = append(vectors, vector{f.Group, []string{f.Name}})
		case shapes[i].items > 0:
			vectors = append(vectors, vector{f.Name, itemNames(f.Name, shapes[i].items)})
		}
	}
	return vectors, nil
}
