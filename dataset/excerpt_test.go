package dataset

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/dataset/internal/seq"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/trajectory"
)

// turning writes runs of 7 rows in batches that end within runs. Their IDs are names that fall, and px is an angle
// whose starts drift over several turns, so that each run's order and branch depend on the frames before it.
func turning(t *testing.T, runs, batchRows int) []byte {
	const rows = 7
	fields := []arrow.Field{{Name: "run", Type: arrow.BinaryTypes.String}}
	for _, name := range []string{"step", "px", "vx", "ux"} {
		fields = append(fields, arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Float64})
	}
	var out bytes.Buffer
	b := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	w := ipc.NewWriter(&out, ipc.WithSchema(b.Schema()))
	for row := range runs * rows {
		b.Field(0).(*array.StringBuilder).Append(fmt.Sprint("run ", runs-row/rows))
		angle := math.Remainder(20*float64(row)/float64(runs*rows), turnRadians)
		for k, v := range []float64{float64(row % rows), angle, float64(row), 1} {
			b.Field(k + 1).(*array.Float64Builder).Append(v)
		}
		if (row+1)%batchRows == 0 || row+1 == runs*rows {
			require.NoError(t, w.Write(b.NewRecord()))
		}
	}
	require.NoError(t, w.Close())
	return out.Bytes()
}

func streamed(t *testing.T, path string, s Schema) *Stream {
	log := opened(t, path)
	log.blockValues = 1 << 12
	source, _, err := log.Source(t.Context(), s)
	require.NoError(t, err)
	return source.(*Stream)
}

func TestAnExcerptHoldsTheRunsOfTheStream(t *testing.T) {
	angled := cart
	angled.Angles = []string{"px"}
	for name, c := range map[string]struct {
		data   []byte
		schema Schema
	}{
		"small batches": {turning(t, 1000, 300), angled},
		"large batches": {turning(t, 30_000, 2*table.BatchRows+5), angled},
		"row groups":    {episodes(randomRuns(1000, 6)), listed},
	} {
		path := saved(t, "log", c.data)
		stream := streamed(t, path, c.schema)
		require.Equal(t, path, stream.File())
		all, n := trajectory.Concat(must(seq.Collect(stream.Blocks(t.Context())))...), stream.Len()
		for _, own := range [][2]int{{0, n}, {0, 1}, {n / 3, n / 2}, {2 * n / 3, n - 1}, {n - 1, n}} {
			blocks := must(seq.Collect(opened(t, path).ReadExcerpt(t.Context(), must(stream.Excerpt(own[0], own[1])))))
			require.True(t, assert.ObjectsAreEqual(all.Select(table.Span(own[0], own[1])), trajectory.Concat(blocks...)),
				"%s, runs %v", name, own)
		}
	}
}

func TestAnExcerptReadsNoEarlierBatchAndNoOtherLog(t *testing.T) {
	data := turning(t, 1000, 300)
	path := saved(t, "log", data)
	stream := streamed(t, path, cart)
	first, last := must(stream.Excerpt(0, 1)), must(stream.Excerpt(900, 1000))
	fault := func(excerpt []byte) error {
		_, err := seq.Collect(opened(t, path).ReadExcerpt(t.Context(), excerpt))
		return err
	}
	one, missing := arrow.GetBytes([]float64{1, 1}), arrow.GetBytes(table.Missing(2))
	require.NoError(t, os.WriteFile(path, bytes.Replace(data, one, missing, 1), 0o644))
	assert.ErrorContains(t, fault(first), "is empty or NaN")
	assert.NoError(t, fault(last))

	require.NoError(t, os.WriteFile(path, turning(t, 1001, 300), 0o644))
	assert.ErrorContains(t, fault(last), "changed while it was being read")
	assert.ErrorContains(t, fault(last[:len(last)/2]), "not an excerpt")
}

func TestTextHasNoExcerpts(t *testing.T) {
	stream := streamed(t, saved(t, "log.csv", encoded(t, randomRuns(30_000, 10), CSV)), cart)
	assert.Empty(t, stream.File())
	_, err := stream.Excerpt(0, 1)
	assert.ErrorContains(t, err, "no excerpt")
}
