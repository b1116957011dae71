package files

import (
	"context"
	"math"
	"path"
	"slices"

	"example.com/planner/dataset/internal/naming"
	"example.com/planner/dataset/internal/notation"
	"example.com/planner/dataset/internal/seq"
	"example.com/planner/dataset/internal/table"
)

// A view answers a request for a folder's fields from one member, whose columns may lie elsewhere.
type view struct {
	own table.Request
	// numbers and labels hold, by their slots in the request, the cells that stand for whole columns.
	numbers map[int]float64
	labels  map[int]string
	want    table.Request
	folder  *table.Header
}

// newView matches fields by name. A partition key is a column of one value. A field that is not strict may be absent.
func newView(folder, member *table.Header, want table.Request, keys map[string]string) (*view, error) {
	v := &view{numbers: map[int]float64{}, labels: map[int]string{}, want: want, folder: folder}
	run := member.Guess(naming.Run, nil)
	if run != "" && len(folder.Find(run)) == 0 && folder.Guess(naming.Run, nil) == "" {
		return nil, table.ColumnErrorf(member.Path, run, "names runs, and the first file lacks it; add it there")
	}
	for slot, index := range want.Fields() {
		f, isLabel := folder.Fields[index], slot >= len(want.Numbers)
		key, isKey := keys[f.Name]
		isAbsent := len(member.Find(f.Name)) == 0
		switch {
		case isAbsent && isKey && isLabel:
			v.labels[slot-len(want.Numbers)] = key
		case isAbsent && isKey:
			number, err := notation.Plain.Parse(key)
			v.numbers[slot] = number
			if err != nil && slot < want.Strict {
				return nil, table.BadCellError(member.Path, f.Name, key, err)
			}
		case isAbsent && !isLabel && slot >= want.Strict:
			v.numbers[slot] = math.NaN()
		default:
			if err := v.ask(member, f, isLabel, slot < want.Strict); err != nil {
				return nil, err
			}
		}
	}
	return v, nil
}

func (v *view) ask(member *table.Header, f table.Field, isLabel, isStrict bool) error {
	if isLabel {
		index, err := member.RequireLabel(f.Name)
		v.own.Labels = append(v.own.Labels, index)
		return err
	}
	index, err := member.Require(f.Name)
	if err == nil && member.Fields[index].Depth != f.Depth {
		return table.ColumnErrorf(member.Path, f.Name, "is nested otherwise than in the first file; write all files alike")
	}
	v.own.Numbers = append(v.own.Numbers, index)
	if isStrict {
		v.own.Strict++
	}
	return err
}

func (v *view) batches(ctx context.Context, t table.Table, member string) batches {
	return seq.Produce(func(emit func(*table.Batch) bool) error {
		rows := 0
		for b, err := range t.Batches(ctx, v.own) {
			if err != nil {
				return err
			}
			b.Member = path.Join(member, b.Member)
			rows += b.Rows
			v.complete(b)
			if !emit(b) {
				return nil
			}
		}
		if rows == 0 && len(v.want.Labels) == 0 { // it would have been a run
			return table.EmptyError(t.Describe().Path)
		}
		return nil
	})
}

// complete adds the columns that the member does not hold.
func (v *view) complete(b *table.Batch) {
	for slot, field := range v.want.Numbers {
		if number, isConstant := v.numbers[slot]; isConstant {
			a := table.Array{Values: slices.Repeat([]float64{number}, b.Rows)}
			for range v.folder.Fields[field].Depth {
				a = a.Nested(table.EvenOffsets(b.Rows, 1))
			}
			b.Numbers = slices.Insert(b.Numbers, slot, a)
		}
	}
	for slot := range v.want.Labels {
		if name, isConstant := v.labels[slot]; isConstant {
			b.Labels = slices.Insert(b.Labels, slot, table.OneLabel(notation.ParseID(name), b.Rows))
		}
	}
}
