package dataset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/planner/dataset/internal/naming"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/internal/phrase"
)

// The canonical table's columns for Set.Groups, Set.Order and Set.Cut.
const groupColumn, orderColumn, cutColumn = "planner.group", "planner.order", "planner.cut"

// A binding is a schema resolved against a table.
type binding struct {
	header *table.Header
	// variables are the states, the exogenous signals, the controls, and then those that the indices below refer to.
	variables []variable
	// states, readings and width count the variables up to the exogenous signals, up to the controls, and with them.
	states, readings, width int
	// order sorts a run's rows, and time is the clock, which may be the same. logged and cut are the canonical
	// table's columns. Any may be table.None.
	order, time, logged, cut int
	done                     []int
	// next holds, for a state whose next value has a column, that variable.
	next map[int]int
	// run and group are fields, or table.None.
	run, group int
	series     bool // one row per run
	notes      []string
}

func (b *binding) notef(format string, args ...any) {
	b.notes = append(b.notes, fmt.Sprintf(format, args...))
}

// errorf returns an error about the whole table.
func (b *binding) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s", b.header.Path, fmt.Sprintf(format, args...))
}

// bind finds a schema's columns. names are where the table keeps the schema's values.
func bind(h *table.Header, s Schema, names []string) (*binding, error) {
	b := &binding{header: h, states: len(s.States), readings: len(s.States) + len(s.Exogenous), width: len(names)}
	for i, name := range s.values() {
		v, err := findVariable(h, names[i])
		if err != nil {
			return nil, err
		}
		v.name = name
		b.variables = append(b.variables, v)
		b.series = b.series || v.series
	}
	for _, part := range []func(Schema, []string) error{b.checkSeries, b.bindLabels, b.bindFlags, b.bindClocks} {
		if err := part(s, names); err != nil {
			return nil, err
		}
	}
	b.noteUnusedFiles()
	return b, nil
}

// add returns the index of a further variable, or table.None if it is unnamed or does not vary as the values do.
func (b *binding) add(name string) (int, error) {
	if name == "" {
		return table.None, nil
	}
	v, err := findVariable(b.header, name)
	if err != nil || v.series != b.series {
		return table.None, err
	}
	b.variables = append(b.variables, v)
	return len(b.variables) - 1, nil
}

// addIfPresent is add for a column that the table may lack.
func (b *binding) addIfPresent(name string) int {
	index, _ := b.add(name) // an error comes with table.None
	return index
}

// checkSeries refuses a whole list where a table has a row per step.
func (b *binding) checkSeries(s Schema, names []string) error {
	if !b.series {
		return nil
	}
	h, isSeries := b.header, func(v variable) bool { return v.series }
	step, err := findVariable(h, cmp.Or(s.Columns.Step, h.Guess(naming.Step, names)))
	hasRowPerStep := err == nil && step.name != "" && !step.series
	if !hasRowPerStep && (len(s.Controls) == 0 || slices.ContainsFunc(b.variables[b.readings:], isSeries)) {
		return nil
	}
	v := b.variables[slices.IndexFunc(b.variables, isSeries)]
	if len(v.fields) > 1 {
		return h.AbsentError(v.name)
	}
	return listError(h.Path, v.name)
}

func (b *binding) bindLabels(s Schema, names []string) (err error) {
	h := b.header
	name := s.Columns.Run
	if name == "" {
		name = h.Guess(naming.Run, names)
		if name != "" && table.Fold(name) != "run" {
			b.notef("runs are told apart by the column %q; set `columns: {run: NAME}` for another", name)
		}
	}
	if b.run, err = h.RequireLabel(name); err != nil {
		return err
	}
	group := s.Columns.Group
	if group == "" && len(h.Find(groupColumn)) > 0 {
		group = groupColumn
	}
	b.group, err = h.RequireLabel(group)
	return err
}

// bindFlags finds the flags that end runs, and beside them the columns of next states.
func (b *binding) bindFlags(s Schema, names []string) error {
	b.logged, b.cut = b.addIfPresent(orderColumn), b.addIfPresent(cutColumn)
	flags := s.Columns.Done
	if len(flags) == 0 && b.states > 0 && !b.series {
		flags = b.header.Flags(names)
	}
	if len(flags) == 0 {
		return nil
	}
	b.bindNext(s, names[:b.states])
	if len(s.Columns.Done) == 0 {
		if b.run != table.None {
			return nil
		}
		b.notef("a run ends where %s is true; set `columns: {done: [NAME]}` for other flags", strings.Join(flags, " or "))
	}
	for _, name := range flags {
		flag, err := b.add(name)
		if err != nil {
			return err
		}
		if flag != table.None {
			b.done = append(b.done, flag)
		}
	}
	return nil
}

func (b *binding) bindNext(s Schema, states []string) {
	bound := len(b.variables)
	b.next = map[int]int{}
	for k, name := range states {
		if next := b.addIfPresent(nextName(b.header, name)); next != table.None {
			b.next[k] = next
		}
	}
	if len(b.next) < len(states) && len(s.Controls) > 0 { // without roles, some of the states are controls
		b.variables, b.next = b.variables[:bound], nil
	}
	if len(b.next) > 0 {
		b.notef("each run's last state is taken from columns such as %q", b.variables[bound].name)
	}
}

// nextName returns the column that holds a state's next value, or "".
func nextName(h *table.Header, state string) string {
	column, item := state, ""
	if list, _, isItem := splitItem(state); isItem {
		column, item = list, state[len(list):]
	}
	for _, name := range []string{"next_" + column, "next." + column, column + "_next"} {
		if _, err := findVariable(h, name+item); err == nil {
			return name + item
		}
	}
	return ""
}

func (b *binding) bindClocks(s Schema, names []string) (err error) {
	h, declared := b.header, s.Columns
	step := cmp.Or(declared.Step, h.Guess(naming.Step, names))
	time := cmp.Or(declared.Time, h.Guess(naming.Time, names))
	name := cmp.Or(declared.Step, declared.Time, step, time)
	if s.Resample.Size > 0 {
		name = cmp.Or(time, step)
	}
	if b.order, err = b.add(name); err != nil {
		return err
	}
	b.time = b.order
	if name != time {
		if b.time, err = b.add(time); err != nil {
			return err
		}
	}
	obvious := []string{"step", "time", table.Fold(declared.Step), table.Fold(declared.Time)}
	switch {
	case b.order != table.None && !slices.Contains(obvious, table.Fold(name)):
		b.notef("rows are ordered by the column %q; set `columns: {step: NAME}` or `{time: NAME}` for another", name)
	case b.order == table.None && s.Resample.Size > 0:
		return b.errorf("resampling needs a time for each step; name its column with `columns: {time: NAME}`")
	case b.order == table.None && !b.series:
		b.notef("there is no step or time column, so each run's rows are taken in the order of the file")
	}
	return nil
}

// hasSideClock reports whether there is a clock beside the step column.
func (b *binding) hasSideClock() bool { return b.time != table.None && b.time != b.order }

// noteUnusedFiles names the files, among those of one run, from which nothing is read.
func (b *binding) noteUnusedFiles() {
	used, unused := map[string]bool{"": true}, []string(nil)
	for _, v := range b.variables {
		used[b.header.Fields[v.fields[0]].Origin] = true
	}
	for _, f := range b.header.Fields {
		if !used[f.Origin] {
			used[f.Origin] = true
			unused = append(unused, f.Origin)
		}
	}
	if len(unused) > 0 {
		b.notef("the files of a folder are taken as one run, and the problem names no column of %s", phrase.List(unused))
	}
}

// request lists each field of the variables once. A clock beside the steps is only checked, so it may hold anything.
func (b *binding) request(lenient bool) (want table.Request, slots map[int]int) {
	slots = map[int]int{}
	for i, v := range b.variables {
		for _, field := range v.fields {
			if _, listed := slots[field]; !listed {
				slots[field] = len(want.Numbers)
				want.Numbers = append(want.Numbers, field)
			}
		}
		if !lenient && (i != b.time || !b.hasSideClock()) {
			want.Strict = len(want.Numbers)
		}
	}
	want.Labels = slices.DeleteFunc([]int{b.run, b.group}, func(field int) bool { return field == table.None })
	return want, slots
}

// isClock reports whether a variable is a date, a time or a duration, which are read as seconds.
func (b *binding) isClock(variable int) bool {
	return variable != table.None && b.header.Fields[b.variables[variable].fields[0]].Kind == table.Clock
}
