package dataset

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/trajectory"
)

// episodes writes a set as LeRobot does, with the Arrow module's writer: states in a list, and a row group per ten
// runs.
func episodes(set *trajectory.Set, options ...parquet.WriterProperty) []byte {
	required, optional := parquet.Repetitions.Required, parquet.Repetitions.Optional
	root := must(schema.NewGroupNode("schema", required, schema.FieldList{
		must(schema.NewPrimitiveNodeLogical("episode", required, schema.StringLogicalType{}, parquet.Types.ByteArray,
			-1, -1)),
		schema.NewInt32Node("frame", required, -1),
		must(schema.ListOf(schema.NewFloat32Node("state", optional, -1), optional, -1)),
		schema.NewFloat64Node("ux", optional, -1),
	}, -1))
	var out bytes.Buffer
	w := file.NewParquetWriter(&out, root, file.WithWriterProps(parquet.NewWriterProperties(options...)))
	for first := 0; first < set.Len(); first += 10 {
		var names []parquet.ByteArray
		var frames []int32
		var states []float32
		var controls []float64
		var items, repeats, present []int16
		for run := first; run < min(first+10, set.Len()); run++ {
			for t := range set.Steps + 1 {
				names, frames = append(names, fmt.Appendf(nil, "episode %03d", run)), append(frames, int32(t))
				states = append(states, float32(set.State(t, 0)[run]), float32(set.State(t, 1)[run]))
				items, repeats, present = append(items, 3, 3), append(repeats, 0, 1), append(present,
					int16(min(set.Steps-t, 1)))
			}
			controls = append(controls, series(set, 2, run)...)
		}
		group := w.AppendRowGroup()
		must(must(group.NextColumn()).(*file.ByteArrayColumnChunkWriter).WriteBatch(names, nil, nil))
		must(must(group.NextColumn()).(*file.Int32ColumnChunkWriter).WriteBatch(frames, nil, nil))
		must(must(group.NextColumn()).(*file.Float32ColumnChunkWriter).WriteBatch(states, items, repeats))
		must(must(group.NextColumn()).(*file.Float64ColumnChunkWriter).WriteBatch(controls, present, nil))
		must(0, group.Close())
	}
	must(0, w.Close())
	return out.Bytes()
}

var listed = Schema{States: []string{"state[0]", "state[1]"}, Controls: []string{"ux"}}

var deltaEncodings = []parquet.WriterProperty{
	parquet.WithDictionaryDefault(false),
	parquet.WithEncodingFor("episode", parquet.Encodings.DeltaByteArray), parquet.WithEncodingFor("frame",
		parquet.Encodings.DeltaBinaryPacked),
}

func TestParquetCodecsEncodingsAndLists(t *testing.T) {
	set := randomRuns(25, 30)
	for _, options := range [][]parquet.WriterProperty{
		{parquet.WithCompression(compress.Codecs.Snappy)},
		{parquet.WithCompression(compress.Codecs.Zstd), parquet.WithDataPageVersion(parquet.DataPageV2)},
		{parquet.WithCompression(compress.Codecs.Gzip), parquet.WithDictionaryDefault(false),
			parquet.WithDataPageSize(100), parquet.WithBatchSize(62)},
		{parquet.WithCompression(compress.Codecs.Brotli)},
		deltaEncodings,
	} {
		requireRuns(t, set, saved(t, "log.parquet", episodes(set, options...)), listed)
	}
}

func TestAListMustBeNamedByItsItems(t *testing.T) {
	path := saved(t, "log.parquet", episodes(randomRuns(3, 3)))
	for state, want := range map[string]string{"state": "as in state[0], state[1]",
		"state[2]": "past the end of a list of 2", "ux[0]": "is not a list"} {
		_, _, err := read(t, path, Schema{States: []string{state}, Controls: []string{"ux"}})
		assert.ErrorContains(t, err, want)
	}
}

func TestNestedListsFromLevels(t *testing.T) {
	// The rows [[1, 2], [], [3]], [] and [[null]], where an inner list is defined from level 1, an item from 2, and its
	// value at 3.
	required := parquet.Repetitions.Required
	inner := must(schema.ListOf(schema.NewFloat64Node("x", parquet.Repetitions.Optional, -1), required, -1))
	root := must(schema.NewGroupNode("schema", required, schema.FieldList{must(schema.ListOf(inner, required, -1))},
		-1))
	var out bytes.Buffer
	w := file.NewParquetWriter(&out, root)
	column := must(w.AppendRowGroup().NextColumn()).(*file.Float64ColumnChunkWriter)
	must(column.WriteBatch([]float64{1, 2, 3}, []int16{3, 3, 1, 3, 0, 2}, []int16{0, 2, 1, 1, 0, 0}))
	must(0, w.Close())
	columns := columnsOf(t, opened(t, saved(t, "lists.parquet", out.Bytes())).table, 0)
	assert.Equal(t, "{[1 2 3 NaN] [[0 3 3 4] [0 2 2 3 4]]}", fmt.Sprint(columns[0]))
}

// The files are from pyarrow and polars. Row i has run i/3, px i/2, vx -i/4 and ux i.
func TestWhatTheLibraryLacksStillReads(t *testing.T) {
	want := &trajectory.Set{X: []float64{0, 1.5, 0, -0.75, 0.5, 2, -0.25, -1, 1, 2.5, -0.5, -1.25},
		U: []float64{0, 3, 1, 4}}
	for _, name := range []string{"lz4_split_v1.parquet", "lz4_split_v2.parquet", "int128.arrow"} {
		requireRuns(t, want, "testdata/"+name, cart)
	}
}

// The file is from pyarrow. Row i has the list [i, -i].
func TestAPageWithoutValuesIsPassedOver(t *testing.T) {
	got := columnsOf(t, opened(t, "testdata/empty_page.parquet").table, 0)[0].Values
	assert.Equal(t, []float64{24, -24}, got[48:50])
	assert.Len(t, got, 100)
}

func TestAPageIsCheckedAgainstItsChecksum(t *testing.T) {
	data := must(os.ReadFile("testdata/lz4_split_v1.parquet"))
	chunk := must(must(file.NewParquetReader(bytes.NewReader(data))).MetaData().RowGroup(0).ColumnChunk(1))
	data[chunk.DataPageOffset()+chunk.TotalCompressedSize()-1] ^= 1
	_, _, err := read(t, saved(t, "log.parquet", data), cart)
	assert.ErrorContains(t, err, "checksum")
}

func TestPackedIndicesOfNoBits(t *testing.T) {
	required, ones := parquet.Repetitions.Required, slices.Repeat([]float64{1}, 64)
	var out bytes.Buffer
	w := file.NewParquetWriter(&out, must(schema.NewGroupNode("schema", required,
		schema.FieldList{schema.NewFloat64Node("x", required, -1)}, -1)))
	must(must(w.AppendRowGroup().NextColumn()).(*file.Float64ColumnChunkWriter).WriteBatch(ones, nil, nil))
	must(0, w.Close())
	oneRun, eightEmptyGroups := []byte{1, 0x80, 1, 0}, []byte{0, 8<<1 | 1, 0, 0}
	require.Equal(t, 1, bytes.Count(out.Bytes(), oneRun))
	log := opened(t, saved(t, "log.parquet", bytes.Replace(out.Bytes(), oneRun, eightEmptyGroups, 1)))
	assert.Equal(t, ones, columnsOf(t, log.table, 0)[0].Values)
}
