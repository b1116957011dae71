package saved

import (
	"reflect"

	"gonum.org/v1/gonum/mat"
)

// Store fills *wire, one of this package's types, from the fields of *live that have the same Go names.
func Store(wire, live any) {
	transfer(reflect.ValueOf(wire).Elem(), reflect.ValueOf(live).Elem(), true)
}

// Restore is the reverse of Store.
func Restore(live, wire any) {
	transfer(reflect.ValueOf(live).Elem(), reflect.ValueOf(wire).Elem(), false)
}

func transfer(to, from reflect.Value, storing bool) {
	switch source := from.Interface().(type) {
	case *mat.Dense:
		if source != nil {
			raw := mat.DenseCopyOf(source).RawMatrix()
			to.Set(reflect.ValueOf(&matrix{raw.Rows, raw.Cols, raw.Data}))
		}
	case *matrix:
		if source != nil {
			to.Set(reflect.ValueOf(mat.NewDense(source.Rows, source.Columns, source.Values)))
		}
	case numbers, []float64, []uint64:
		to.Set(from.Convert(to.Type()))
	default:
		transferByKind(to, from, storing)
	}
}

func transferByKind(to, from reflect.Value, storing bool) {
	switch to.Kind() {
	case reflect.Pointer:
		if !from.IsNil() {
			to.Set(reflect.New(to.Type().Elem()))
			transfer(to.Elem(), from.Elem(), storing)
		}
	case reflect.Slice, reflect.Array:
		if to.Kind() == reflect.Slice && from.Len() > 0 {
			to.Set(reflect.MakeSlice(to.Type(), from.Len(), from.Len()))
		}
		for i := range min(from.Len(), to.Len()) {
			transfer(to.Index(i), from.Index(i), storing)
		}
	case reflect.Struct:
		wire := from.Type()
		if storing {
			wire = to.Type()
		}
		for field := range wire.Fields() {
			transfer(to.FieldByName(field.Name), from.FieldByName(field.Name), storing)
		}
	default:
		to.Set(from.Convert(to.Type()))
	}
}
