package dataset

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A variable is one number per step, and where a table keeps it.
type variable struct {
	name   string
	fields []int // one, or one per step in a wide table
	item   int   // within a list, or none
	// series is set where one row holds all steps of a run.
	series bool
}

// A binding is a schema resolved against a table.
type binding struct {
	// variables are the states, then the controls, then the column that orders rows, if there is one.
	variables []variable
	ordered   bool
	run       int  // field, or none
	series    bool // one row per run
	notes     []string
}

func (b *binding) order() variable { return b.variables[len(b.variables)-1] }

func (b *binding) notef(format string, args ...any) {
	b.notes = append(b.notes, fmt.Sprintf(format, args...))
}

// variable resolves a name: a column, an item of a list, or the columns name_0, name_1, ... of a wide table.
func (h *header) variable(name string) (variable, error) {
	v, column := variable{name: name, item: none}, name
	if len(h.find(name)) == 0 {
		if list, item, ok := splitItem(name); ok && len(h.find(list)) > 0 {
			column, v.item = list, item
		} else if v.fields = h.numbered(name); len(v.fields) > 1 {
			v.series = true
			return v, nil
		}
	}
	index, err := h.require(column)
	if err != nil {
		return v, err
	}
	levels := h.fields[index].depth - min(v.item+1, 1)
	switch {
	case levels < 0:
		return v, &ColumnError{h.path, column, fmt.Sprintf("is not a list; write %s for %s", column, name)}
	case levels > 1 || h.fields[index].depth > 0 && h.fields[index].kind == textual:
		return v, listError(h.path, column)
	}
	v.fields, v.series = []int{index}, levels == 1
	return v, nil
}

func listError(place, name string) error {
	return &ColumnError{place, name, fmt.Sprintf("holds several values in each row; name single numbers, as in %s, %s", itemName(name, 0), itemName(name, 1))}
}

// numbered returns the scalar fields name_0, name_1, ..., which may also count from 1, or have another separator.
func (h *header) numbered(name string) (fields []int) {
	for _, form := range []string{"_%", ".%", "[%]", "%", " %", "_t%"} {
		for first := range 2 {
			for {
				found := h.find(name + strings.Replace(form, "%", strconv.Itoa(first+len(fields)), 1))
				if len(found) != 1 || h.fields[found[0]].depth > 0 || h.fields[found[0]].kind == opaque {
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
func bind(h *header, s Schema, names []string) (*binding, error) {
	b := &binding{run: none}
	for i, name := range slices.Concat(s.States, s.Controls) {
		v, err := h.variable(names[i])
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
func (b *binding) checkSeries(h *header, s Schema, names []string) error {
	if !b.series {
		return nil
	}
	isSeries := func(v variable) bool { return v.series }
	step, err := h.variable(cmp.Or(s.Columns.Step, h.guess(roleStep, names)))
	if err == nil && step.name != "" && !step.series || len(s.Controls) > 0 && !slices.ContainsFunc(b.variables[len(s.States):], isSeries) {
		v := b.variables[slices.IndexFunc(b.variables, isSeries)]
		if len(v.fields) > 1 {
			return h.absentError(v.name)
		}
		return listError(h.path, v.name)
	}
	return nil
}

func (b *binding) bindRun(h *header, s Schema, names []string) (err error) {
	name := cmp.Or(s.Columns.Run, h.guess(roleRun, names))
	if name == "" {
		return nil
	}
	if s.Columns.Run == "" && fold(name) != "run" {
		b.notef("runs are told apart by the column %q; set `columns: {run: NAME}` for another", name)
	}
	if b.run, err = h.require(name); err == nil && h.fields[b.run].depth > 0 {
		return &ColumnError{h.path, name, "is a list, and cannot name runs; set `columns: {run: NAME}` to a column of integers or text"}
	}
	return err
}

func (b *binding) bindOrder(h *header, s Schema, names []string) error {
	step, time := h.guess(roleStep, names), h.guess(roleTime, names)
	name := cmp.Or(s.Columns.Step, s.Columns.Time, step, time)
	if s.Resample > 0 {
		name = cmp.Or(s.Columns.Time, time, s.Columns.Step, step)
	}
	var v variable
	if name != "" {
		var err error
		if v, err = h.variable(name); err != nil {
			return err
		}
	}
	declared := name == s.Columns.Step || name == s.Columns.Time
	switch b.ordered = name != "" && v.series == b.series; {
	case b.ordered:
		b.variables = append(b.variables, v)
		if !declared && fold(name) != "step" && roleOf(name) != roleData && fold(name) != "time" {
			b.notef("rows are ordered by the column %q; set `columns: {step: NAME}` or `{time: NAME}` for another", name)
		}
	case s.Resample > 0:
		return fmt.Errorf("%s: resampling needs a time for each step; name its column with `columns: {time: NAME}`", h.path)
	case !b.series:
		b.notef("there is no step or time column, so each run's rows are taken in the order of the file")
	}
	return nil
}

// request lists each field of the variables once.
func (b *binding) request(lenient bool) request {
	want := request{label: b.run, lenient: lenient}
	for _, v := range b.variables {
		want.numbers = append(want.numbers, v.fields...)
	}
	slices.Sort(want.numbers)
	want.numbers = slices.Compact(want.numbers)
	return want
}
