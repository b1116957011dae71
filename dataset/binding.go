package dataset

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/planner/dataset/internal/naming"
	"example.com/planner/dataset/internal/table"
)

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
