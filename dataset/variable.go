package dataset

import (
	"fmt"
	"strconv"
	"strings"

	"example.com/planner/dataset/internal/table"
)

// A variable is one number per step, and where a table keeps it.
type variable struct {
	name   string
	fields []int // one, or one per step in a wide table
	item   int   // within a list, or table.None
	// series is set where one row holds all steps of a run.
	series bool
}

// findVariable resolves a name: a column, an item of a list, or the columns name_0, name_1, ... of a wide table.
func findVariable(h *table.Header, name string) (variable, error) {
	v, column := variable{name: name, item: table.None}, name
	if len(h.Find(name)) == 0 {
		if list, item, ok := splitItem(name); ok && len(h.Find(list)) > 0 {
			column, v.item = list, item
		} else if steps := numbered(h, name); len(steps) > 1 {
			v.fields, v.series = steps, true
			return v, nil
		}
	}
	index, err := h.Require(column)
	if err != nil {
		return v, err
	}
	levels := h.Fields[index].Depth - min(v.item+1, 1)
	switch {
	case levels < 0:
		return v, table.ColumnErrorf(h.Path, column, "is not a list; write %s for %s", column, name)
	case levels > 1 || h.Fields[index].Depth > 0 && h.Fields[index].Kind == table.Textual:
		return v, listError(h.Path, column)
	}
	v.fields, v.series = []int{index}, levels == 1
	return v, nil
}

func listError(place, name string) error {
	return table.ColumnErrorf(place, name, "holds several values in each row; name single numbers, as in %s, %s",
		itemName(name, 0), itemName(name, 1))
}

// numbered returns the scalar fields name_0, name_1, ..., which may also count from 1, or have another separator.
func numbered(h *table.Header, name string) (fields []int) {
	for _, form := range []string{"_%", ".%", "[%]", "%", " %", "_t%"} {
		for first := range 2 {
			for {
				found := h.Find(name + strings.Replace(form, "%", strconv.Itoa(first+len(fields)), 1))
				if len(found) != 1 || h.Fields[found[0]].Depth > 0 || h.Fields[found[0]].Kind.IsUnreadable() {
					break
				}
				fields = append(fields, found[0])
			}
			if len(fields) > 0 {
				return fields
			}
		}
	}
	return nil
}

// splitItem splits name[3] into its list and index.
func splitItem(name string) (list string, item int, ok bool) {
	open := strings.LastIndexByte(name, '[')
	if open < 0 || !strings.HasSuffix(name, "]") {
		return "", 0, false
	}
	item, err := strconv.Atoi(name[open+1 : len(name)-1])
	return name[:open], item, err == nil && item >= 0
}

func itemName(list string, item int) string { return fmt.Sprintf("%s[%d]", list, item) }

func itemNames(list string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = itemName(list, i)
	}
	return names
}
