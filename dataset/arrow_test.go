package dataset

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/dataset/internal/seq"
	"example.com/planner/dataset/internal/table"
)

// streamOf writes one batch for each array, after a column that no test asks for.
func streamOf(t *testing.T, batches []arrow.Array, options ...ipc.Option) table.Table {
	schema := arrow.NewSchema([]arrow.Field{{Name: "unused", Type: arrow.PrimitiveTypes.Int64},
		{Name: "x", Type: batches[0].DataType()}}, nil)
	var out bytes.Buffer
	w := ipc.NewWriter(&out, append(options, ipc.WithSchema(schema))...)
	for _, x := range batches {
		unused := array.MakeArrayOfNull(memory.DefaultAllocator, arrow.PrimitiveTypes.Int64, x.Len())
		require.NoError(t, w.Write(array.NewRecord(schema, []arrow.Array{unused, x}, int64(x.Len()))))
	}
	require.NoError(t, w.Close())
	return opened(t, saved(t, "log.arrows", out.Bytes())).table
}

func TestALargeBatchIsReadInParts(t *testing.T) {
	want, b := table.Missing(4*table.BatchRows+3), array.NewFloat64Builder(memory.DefaultAllocator)
	for i := range want {
		if i%7 == 0 {
			b.AppendNull()
			continue
		}
		want[i] = float64(i)
		b.Append(want[i])
	}
	parts := must(seq.Collect(streamOf(t, []arrow.Array{b.NewArray()}).Batches(t.Context(),
		table.Request{Numbers: []int{1}})))
	require.Len(t, parts, 5)
	for k, part := range parts {
		for i, v := range part.Numbers[0].Values {
			if w := want[k*table.BatchRows+i]; cmp.Compare(v, w) != 0 {
				require.Failf(t, "wrong value", "part %d, row %d: %v", k, i, v)
			}
		}
	}
	assert.Equal(t, 3, parts[4].Rows)
}

func TestEachBatchUsesTheDictionaryOfItsTime(t *testing.T) {
	for _, deltas := range []bool{false, true} {
		var batches []arrow.Array
		var names []string
		for k := range 6 {
			if !deltas {
				names = nil
			}
			names = append(names, fmt.Sprint("run ", k))
			b := array.NewStringBuilder(memory.DefaultAllocator)
			b.AppendValues(names, nil)
			last, _, err := array.FromJSON(memory.DefaultAllocator, arrow.PrimitiveTypes.Int32,
				strings.NewReader(fmt.Sprint([]int{len(names) - 1})))
			require.NoError(t, err)
			batches = append(batches, array.NewDictionaryArray(&arrow.DictionaryType{IndexType: last.DataType(),
				ValueType: b.Type()}, last, b.NewArray()))
		}
		parts := must(seq.Collect(streamOf(t, batches, ipc.WithDictionaryDeltas(deltas)).Batches(t.Context(),
			table.Request{Labels: []int{1}})))
		for _, k := range []int{1, 4, 2, 5, 0, 3} {
			assert.Equal(t, fmt.Sprint("run ", k), parts[k].Labels[0].At(0).String())
		}
	}
}

func TestALargeSizeIsNotBelieved(t *testing.T) {
	data := recompressed(t, encoded(t, randomRuns(64, 3), ArrowFile), ipc.WithLZ4())
	const frameMagic = "\x04\x22\x4d\x18"
	data[bytes.Index(data, []byte(frameMagic))-5] |= 0x20 // adds 2²⁹ to the size before the frame
	assert.ErrorContains(t, survives(t, saved(t, "log.feather", ""), data, cart), "damaged")
}

func TestEachMemberOfAStructIsAField(t *testing.T) {
	number := arrow.PrimitiveTypes.Float64
	pose := arrow.StructOf(
		arrow.Field{Name: "frame", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8,
			ValueType: arrow.BinaryTypes.String}},
		arrow.Field{Name: "height", Type: number},
		arrow.Field{Name: "legs", Type: arrow.ListOf(arrow.StructOf(arrow.Field{Name: "hip", Type: number},
			arrow.Field{Name: "knee", Type: number}))},
	)
	x, _, err := array.FromJSON(memory.DefaultAllocator, pose, strings.NewReader(`[
		{"frame": "7", "height": 1, "legs": [{"hip": 2, "knee": 3}, null]}, null,
		{"frame": "8", "height": 4, "legs": [{"hip": 5, "knee": 6}]}]`))
	require.NoError(t, err)
	for _, options := range [][]ipc.Option{nil, {ipc.WithZstd()}} {
		source := streamOf(t, []arrow.Array{x}, options...)
		for name, want := range map[string]string{"x.frame": "{[7 NaN 8] []}", "x.height": "{[1 NaN 4] []}",
			"x.legs.knee": "{[3 NaN 6] [[0 2 2 3]]}"} {
			assert.Equal(t, want, fmt.Sprint(columnsOf(t, source, must(source.Describe().Require(name)))[0]), name)
		}
	}
}

func TestAFieldThatIsWantedTwiceIsHeldTwice(t *testing.T) {
	b := array.NewFloat64Builder(memory.DefaultAllocator)
	b.Append(1)
	first := must(table.First(t.Context(), streamOf(t, []arrow.Array{b.NewArray()}), table.Request{Numbers: []int{1, 1}}))
	first.Numbers[0].Values[0] = 2
	assert.Equal(t, []float64{1}, first.Numbers[1].Values)
}
