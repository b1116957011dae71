package dataset

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/planner/dataset/internal/naming"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/internal/phrase"
)

// A vector is numbered columns without names of their own: a file without a header, or a list column.
type vector struct {
	name  string
	items []string
}

// mentions reports whether a table has a column of some name, even if it cannot be read.
func mentions(h *table.Header, name string) bool {
	_, err := findVariable(h, name)
	list, _, _ := splitItem(name)
	return err == nil || len(h.Find(name)) > 0 || list != "" && len(h.Find(list)) > 0 || len(h.Namesakes(name)) > 0
}

// locate returns where a table keeps a schema's values. Where it has none of the names of
// the states and controls, those are matched by position with vectors of their width.
func locate(ctx context.Context, t table.Table, s Schema) (names, notes []string, err error) {
	h, all := t.Describe(), slices.Concat(s.States, s.Controls)
	if len(all) == 0 || slices.ContainsFunc(all, func(name string) bool { return mentions(h, name) }) {
		return s.values(), nil, nil
	}
	vectors, err := vectorsOf(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	if len(vectors) == 1 && len(vectors[0].items) == len(all) {
		items := vectors[0].items
		return slices.Insert(items, len(s.States), s.Exogenous...), []string{positionNote(all, vectors[0])}, nil
	}
	for i, role := range [][]string{s.States, s.Controls} {
		if len(role) == 0 {
			continue
		}
		fitting := fittingVectors(vectors, len(role), i == 1)
		if len(fitting) != 1 || slices.Contains(names, fitting[0].items[0]) {
			return s.values(), nil, positionError(h, role, vectors)
		}
		names = append(names, fitting[0].items...)
		notes = append(notes, positionNote(role, fitting[0]))
	}
	return slices.Insert(names, len(s.States), s.Exogenous...), []string{strings.Join(notes, "; ")}, nil
}

// fittingVectors returns the vectors of a width whose names suggest the role or, failing those, suggest none.
func fittingVectors(vectors []vector, width int, controls bool) []vector {
	var named, unnamed []vector
	for _, v := range vectors {
		isControl := naming.LooksLikeControl(v.name)
		switch isState := !isControl && naming.HasWord(v.name, naming.StateWords); {
		case len(v.items) != width || naming.HasWord(v.name, []string{"next"}):
		case !isControl && !isState:
			unnamed = append(unnamed, v)
		case isControl == controls:
			named = append(named, v)
		}
	}
	if len(named) > 0 {
		return named
	}
	return unnamed
}

func positionNote(names []string, v vector) string {
	return fmt.Sprintf("%s are taken, in that order, from the unnamed columns of %q",
		phrase.Abridge(strings.Join(names, ", ")), v.name)
}

// positionError is nil for a table without vectors, whose missing column is reported by name.
func positionError(h *table.Header, names []string, vectors []vector) error {
	if len(vectors) == 0 {
		return nil
	}
	const shown = 8
	var widths []string
	for _, v := range vectors[:min(len(vectors), shown)] {
		widths = append(widths, fmt.Sprintf("%s has %d", phrase.Abridge(v.name), len(v.items)))
	}
	return table.ColumnErrorf(h.Path, names[0],
		"is missing, and the %s cannot be matched by position (%s); name the columns as %s",
		phrase.Count(len(names), "name"), strings.Join(widths, ", "), vectors[0].items[0])
}

// unnested are the names under which a vector of one number is stored as that number.
var unnested = []string{"action", "actions", "observation", "observations"}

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
		case slices.Contains(unnested, f.Name):
			vectors = append(vectors, vector{f.Name, []string{f.Name}})
		}
	}
	return vectors, nil
}
