package dataset

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/planner/dataset/internal/naming"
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

// A binding is a schema resolved against a table.
type binding struct {
	// variables are the states, then the controls, then the column that orders rows, if there is one.
	variables []variable
	ordered   bool
	run       int  // field, or table.None
	series    bool // one row per run
	notes     []string
}

func (b *binding) order() variable { return b.variables[len(b.variables)-1] }

func (b *binding) notef(format string, args ...any) {
	b.notes = append(b.notes, fmt.Sprintf(format, args...))
}

// findVariable resolves a name: a column, an item of a list, or the columns name_0, name_1, ... of a wide table.
func findVariable(h *table.Header, name string) (variable, error) {
	v, column := variable{name: name, item: table.None}, name
	if len(h.Find(name)) == 0 {
		if list, item, ok := splitItem(name); ok && len(h.Find(list)) > 0 {
			column, v.item = list, item
		} else if v.fields = numbered(h, name); len(v.fields) > 1 {
			v.series = true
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
	return table.ColumnErrorf(place, name, "holds several values in each row; name single numbers, as in %s, %s", itemName(name, 0), itemName(name, 1))
}

// numbered returns the scalar fields name_0, name_1, ..., which may also count from 1, or have another separator.
func numbered(h *table.Header, name string) (fields []int) {
	for _, form := range []string{"_%", ".%", "[%]", "%", " %", "_t%"} {
		for first := range 2 {
			for {
				found := h.Find(name + strings.Replace(form, "%", strconv.Itoa(first+len(fields)), 1))
				if len(found) != 1 || h.Fields[found[0]].Depth > 0 || h.Fields[found[0]].Kind == table.Opaque {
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

// bind finds a schema's columns. names are where the table keeps the schema's states and controls.
func bind(h *table.Header, s Schema, names []string) (*binding, error) {
	b := &binding{run: table.None}
	for i, name := range slices.Concat(s.States, s.Controls) {
		v, err := findVariable(h, names[i])
		if err != nil {
			return nil, err
		}
		v.name = name
		b.variables, b.series = append(b.variables, v), b.series || v.series
	}
	if err := b.checkSeries(h, s, names); err != nil {
		return nil, err
	}
	if err := b.bindRun(h, s, names); err != nil {
		return nil, err
	}
	return b, b.bindOrder(h, s, names)
}

// checkSeries refuses a whole list where a table has a row per step.
func (b *binding) checkSeries(h *table.Header, s Schema, names []string) error {
	if !b.series {
		return nil
	}
	isSeries := func(v variable) bool { return v.series }
	step, err := findVariable(h, cmp.Or(s.Columns.Step, h.Guess(naming.Step, names)))
	if err == nil && step.name != "" && !step.series || len(s.Controls) > 0 && !slices.ContainsFunc(b.variables[len(s.States):], isSeries) {
		v := b.variables[slices.IndexFunc(b.variables, isSeries)]
		if len(v.fields) > 1 {
			return h.AbsentError(v.name)
		}
		return listError(h.Path, v.name)
	}
	return nil
}

func (b *binding) bindRun(h *table.Header, s Schema, names []string) (err error) {
	name := cmp.Or(s.Columns.Run, h.Guess(naming.Run, names))
	if name == "" {
		return nil
	}
	if s.Columns.Run == "" && table.Fold(name) != "run" {
		b.notef("runs are told apart by the column %q; set `columns: {run: NAME}` for another", name)
	}
	if b.run, err = h.Require(name); err == nil && h.Fields[b.run].Depth > 0 {
		return table.ColumnErrorf(h.Path, name, "is a list, and cannot name runs; set `columns: {run: NAME}` to a column of integers or text")
	}
	return err
}

func (b *binding) bindOrder(h *table.Header, s Schema, names []string) error {
	step, time := h.Guess(naming.Step, names), h.Guess(naming.Time, names)
	name := cmp.Or(s.Columns.Step, s.Columns.Time, step, time)
	if s.Resample > 0 {
		name = cmp.Or(s.Columns.Time, time, s.Columns.Step, step)
	}
	var v variable
	if name != "" {
		var err error
		if v, err = findVariable(h, name); err != nil {
			return err
		}
	}
	declared := name == s.Columns.Step || name == s.Columns.Time
	switch b.ordered = name != "" && v.series == b.series; {
	case b.ordered:
		b.variables = append(b.variables, v)
		if !declared && table.Fold(name) != "step" && naming.RoleOf(name) != naming.Data && table.Fold(name) != "time" {
			b.notef("rows are ordered by the column %q; set `columns: {step: NAME}` or `{time: NAME}` for another", name)
		}
	case s.Resample > 0:
		return fmt.Errorf("%s: resampling needs a time for each step; name its column with `columns: {time: NAME}`", h.Path)
	case !b.series:
		b.notef("there is no step or time column, so each run's rows are taken in the order of the file")
	}
	return nil
}

// request lists each field of the variables once.
func (b *binding) request(lenient bool) table.Request {
	want := table.Request{Label: b.run, Lenient: lenient}
	for _, v := range b.variables {
		want.Numbers = append(want.Numbers, v.fields...)
	}
	slices.Sort(want.Numbers)
	want.Numbers = slices.Compact(want.Numbers)
	return want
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

// keys returns the binding without its states and controls.
func (b *binding) keys() *binding {
	keys := &binding{ordered: b.ordered, run: b.run}
	if b.ordered {
		keys.variables = []variable{b.order()}
	}
	return keys
}

func (b *binding) orderIndex() int {
	if b.ordered {
		return len(b.variables) - 1
	}
	return table.None
}
