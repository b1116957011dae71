package dataset

import (
	"bytes"
	"cmp"
	"fmt"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	arrowarray "github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// streamOf writes one batch for each array, after a column that no test asks for.
func streamOf(t *testing.T, batches []arrow.Array, options ...ipc.Option) table {
	schema := arrow.NewSchema([]arrow.Field{{Name: "unused", Type: arrow.PrimitiveTypes.Int64}, {Name: "x", Type: batches[0].DataType()}}, nil)
	var out bytes.Buffer
	w := ipc.NewWriter(&out, append(options, ipc.WithSchema(schema))...)
	for _, x := range batches {
		unused := fixedArray(arrow.PrimitiveTypes.Int64, make([]int64, x.Len()), nil, 0)
		require.NoError(t, w.Write(arrowarray.NewRecord(schema, []arrow.Array{unused, x}, int64(x.Len()))))
	}
	require.NoError(t, w.Close())
	return opened(t, saved(t, "log.arrows", out.Bytes())).table
}

func TestALargeBatchIsReadInParts(t *testing.T) {
	want, b := missing(4*batchRows+3), arrowarray.NewFloat64Builder(memory.DefaultAllocator)
	for i := range want {
		if i%7 == 0 {
			b.AppendNull()
			continue
		}
		want[i] = float64(i)
		b.Append(want[i])
	}
	parts := must(collect(streamOf(t, []arrow.Array{b.NewArray()}).batches(t.Context(), request{numbers: []int{1}, label: none})))
	require.Len(t, parts, 5)
	for k, part := range parts {
		for i, v := range must(part.numbers(0, nil)).values {
			if w := want[k*batchRows+i]; cmp.Compare(v, w) != 0 {
				require.Failf(t, "wrong value", "part %d, row %d: %v", k, i, v)
			}
		}
	}
	assert.Equal(t, 3, parts[4].rows())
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
			b := arrowarray.NewStringBuilder(memory.DefaultAllocator)
			b.AppendValues(names, nil)
			last := fixedArray(arrow.PrimitiveTypes.Int32, []int32{int32(len(names) - 1)}, nil, 0)
			batches = append(batches, arrowarray.NewDictionaryArray(&arrow.DictionaryType{IndexType: last.DataType(), ValueType: b.Type()}, last, b.NewArray()))
		}
		parts := must(collect(streamOf(t, batches, ipc.WithDictionaryDeltas(deltas)).batches(t.Context(), request{label: 1})))
		for _, k := range []int{1, 4, 2, 5, 0, 3} {
			assert.Equal(t, []string{fmt.Sprint("run ", k)}, must(parts[k].labels()).texts)
		}
	}
}

func TestALargeSizeIsCountedBeforeItIsBelieved(t *testing.T) {
	data := recompressed(encoded(t, randomRuns(64, 3), ArrowFile), ipc.WithLZ4())
	const frameMagic = "\x04\x22\x4d\x18"
	data[bytes.Index(data, []byte(frameMagic))-5] |= 0x20 // adds 2²⁹ to the size before the frame
	assert.ErrorContains(t, survives(t, saved(t, "log.feather", ""), data, cart), "damaged")
}
