package dataset

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// numbers decodes rows [lo, hi) of the field at the end of path.
func (r *ipcRecord) numbers(path []*ipcType, lo, hi int, scratch []float64) array {
	t := path[0]
	r.node(t, hi)
	requireBatch(hi - lo)
	var a array
	switch t.layout {
	case layoutNull:
		return array{values: missing(hi - lo)}
	case layoutFixed:
		a.values = r.floats(t, lo, hi, scratch)
	case layoutBits:
		data := r.items(t, 1, 1, lo/8, (hi+7)/8)
		a.values = sized(scratch, hi-lo)
		for i := range a.values {
			a.values[i] = float64(data[(i+lo%8)/8] >> ((i + lo) % 8) & 1)
		}
	case layoutStruct:
		a = r.numbers(path[1:], lo, hi, scratch)
	case layoutList:
		a = r.lists(path[1:], r.listOffsets(t, lo, hi))
	case layoutFixedList:
		r.node(path[1], hi*t.listSize)
		a = r.lists(path[1:], evenOffsets(lo, hi, t.listSize))
	case layoutListView:
		a = r.listViews(path, lo, hi)
	case layoutDictionary:
		return r.dictionaryNumbers(path, lo, hi)
	case layoutRunEnds:
		return r.numbers(path[1:], 0, r.nodes[path[1]].length, nil).take(r.runIndices(t, lo, hi))
	}
	r.eachNull(t, lo, hi, func(row int) {
		for i, end := a.extent(row); i < end; i++ {
			a.values[i] = math.NaN()
		}
	})
	return a
}

func (r *ipcRecord) floats(t *ipcType, lo, hi int, scratch []float64) []float64 {
	if t.scalar.width != 8 {
		room := borrowBytes()
		defer returnBytes(room)
		data := r.itemsIn(room, t, 1, t.scalar.width, lo, hi)
		values := sized(scratch, hi-lo)
		t.scalar.floats(values, data)
		return values
	}
	buffer := r.nodes[t].buffers[1]
	r.requireBytes(buffer, 8*lo, 8*hi)
	values := sized(scratch, hi-lo)
	if r.fill(bytesOf(values), buffer, 8*lo); !t.scalar.isFloat64() {
		t.scalar.floats(values, bytesOf(values))
	}
	return values
}

// ints reads offsets, sizes or indices.
func (r *ipcRecord) ints(t *ipcType, buffer, lo, hi int) []int {
	data := r.items(t, buffer, t.scalar.width, lo, hi)
	values := make([]int, hi-lo)
	integers(values, data, t.scalar)
	return values
}

func (r *ipcRecord) listOffsets(t *ipcType, lo, hi int) []int {
	if lo == hi {
		return []int{0} // an empty column may leave its offsets out
	}
	offsets := r.ints(t, 1, lo, hi+1)
	if offsets[0] < 0 || !slices.IsSorted(offsets) {
		malformed("column %q has offsets out of order", abridge(t.name))
	}
	return offsets
}

// eachNull calls mark for the null rows, counted from lo.
func (r *ipcRecord) eachNull(t *ipcType, lo, hi int, mark func(row int)) {
	if r.nodes[t].nulls == 0 {
		return
	}
	data := r.items(t, 0, 1, lo/8, (hi+7)/8)
	for i, valid := range data {
		for nulls := ^valid; nulls != 0; nulls &= nulls - 1 {
			if row := 8*i + bits.TrailingZeros8(nulls) - lo%8; row >= 0 && row < hi-lo {
				mark(row)
			}
		}
	}
}

func (r *ipcRecord) lists(items []*ipcType, offsets []int) array {
	first := offsets[0]
	a := r.numbers(items, first, offsets[len(offsets)-1], nil)
	for i := range offsets {
		offsets[i] -= first
	}
	return a.nested(offsets)
}

func (r *ipcRecord) listViews(path []*ipcType, lo, hi int) array {
	starts, sizes := r.ints(path[0], 1, lo, hi), r.ints(path[0], 2, lo, hi)
	offsets, at := []int{0}, []int(nil)
	for i, start := range starts {
		r.node(path[1], start+sizes[i])
		requireBatch(len(at) + sizes[i])
		for k := range sizes[i] {
			at = append(at, start+k)
		}
		offsets = append(offsets, len(at))
	}
	return r.numbers(path[1:], 0, r.nodes[path[1]].length, nil).take(at).nested(offsets)
}

// indices returns the entry of each row of a dictionary column, or none.
func (r *ipcRecord) indices(t *ipcType, lo, hi int) []int {
	at := r.ints(t, 1, lo, hi)
	r.eachNull(t, lo, hi, func(row int) { at[row] = none })
	return at
}

// runIndices returns the value of each row of a run-end encoded column.
func (r *ipcRecord) runIndices(t *ipcType, lo, hi int) []int {
	ends := r.ints(t.children[0], 1, 0, r.nodes[t.children[0]].length)
	at := make([]int, hi-lo)
	for i := range at {
		at[i], _ = slices.BinarySearch(ends, lo+i+1)
	}
	return at
}

func (r *ipcRecord) dictionaryNumbers(path []*ipcType, lo, hi int) array {
	parts := r.dictionaries[path[0].dictionary]
	var entries array
	for _, part := range parts {
		entries.extend(part.numbers(path[1:], 0, part.rows, nil))
	}
	return entries.take(r.indices(path[0], lo, hi))
}

// cells decodes rows [lo, hi) of a field of scalars, keeping text and integers as they are.
func (r *ipcRecord) cells(path []*ipcType, lo, hi int) []any {
	t := path[0]
	r.node(t, hi)
	var cells []any
	switch {
	case t.layout == layoutText:
		offsets := r.listOffsets(t, lo, hi)
		text := string(r.items(t, 2, 1, offsets[0], offsets[hi-lo]))
		cells = textCells(hi-lo, func(i int) string { return text[offsets[i]-offsets[0] : offsets[i+1]-offsets[0]] })
	case t.layout == layoutTextView:
		cells = r.textViews(t, lo, hi)
	case t.layout == layoutStruct:
		cells = r.cells(path[1:], lo, hi)
	case t.layout == layoutDictionary:
		return pick(r.dictionaryCells(path), r.indices(t, lo, hi))
	case t.layout == layoutRunEnds:
		return pick(r.cells(path[1:], 0, r.nodes[path[1]].length), r.runIndices(t, lo, hi))
	case t.layout == layoutFixed && t.scalar.isInteger():
		for _, n := range r.ints(t, 1, lo, hi) {
			cells = append(cells, int64(n))
		}
	default:
		return floatCells(r.numbers(path, lo, hi, nil).values)
	}
	r.eachNull(t, lo, hi, func(row int) { cells[row] = nil })
	return cells
}

func (r *ipcRecord) dictionaryCells(path []*ipcType) []any {
	parts := r.dictionaries[path[0].dictionary]
	if len(parts) == 0 {
		return nil
	}
	cache, leaf := &parts[len(parts)-1].entries, path[len(path)-1]
	if entries, ok := cache.Load(leaf); ok {
		return entries.([]any)
	}
	var entries []any
	for _, part := range parts {
		entries = append(entries, part.cells(path[1:], 0, part.rows)...)
	}
	cache.Store(leaf, entries)
	return entries
}

// textViews decodes 16-byte views: a length, then up to 12 bytes of text or else a buffer and an offset.
func (r *ipcRecord) textViews(t *ipcType, lo, hi int) []any {
	views := r.items(t, 1, 16, lo, hi)
	r.eachNull(t, lo, hi, func(row int) { clear(views[16*row:][:16]) })
	word := func(row, i int) int { return int(binary.LittleEndian.Uint32(views[16*row+4*i:])) }
	type extent struct{ lo, hi int }
	extents := map[int]extent{}
	for row := range hi - lo {
		if size, buffer, at := word(row, 0), word(row, 2), word(row, 3); size > 12 {
			e, seen := extents[buffer]
			if !seen {
				e.lo = at
			}
			extents[buffer] = extent{min(e.lo, at), max(e.hi, at+size)}
		}
	}
	texts := map[int]string{}
	for buffer, e := range extents {
		texts[buffer] = string(r.items(t, 2+buffer, 1, e.lo, e.hi))
	}
	inline := string(views)
	return textCells(hi-lo, func(row int) string {
		size, buffer := word(row, 0), word(row, 2)
		if size <= 12 {
			return inline[16*row+4:][:size]
		}
		return texts[buffer][word(row, 3)-extents[buffer].lo:][:size]
	})
}
