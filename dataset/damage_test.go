package dataset

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"example.com/planner/internal/rng"
)

// recompressed rewrites an Arrow file with the Arrow module's own reader and writer.
func recompressed(t testing.TB, data []byte, codec ipc.Option) []byte {
	r := must(ipc.NewFileReader(bytes.NewReader(data)))
	out := must(os.Create(saved(t, "log", "")))
	w := must(ipc.NewFileWriter(out, ipc.WithSchema(r.Schema()), codec))
	must(0, w.Write(must(r.Record(0))))
	must(0, w.Close())
	must(0, out.Close())
	return must(os.ReadFile(out.Name()))
}

type sample struct {
	name   string
	data   []byte
	schema Schema
}

func samples(t testing.TB) []sample {
	set := randomRuns(4, 3)
	file := encoded(t, set, ArrowFile)
	return []sample{
		{"log.arrow", file, cart},
		{"log.arrows", encoded(t, set, ArrowStream), cart},
		{"lz4.feather", recompressed(t, file, ipc.WithLZ4()), cart},
		{"zstd.feather", recompressed(t, file, ipc.WithZstd()), cart},
		{"lists.parquet", episodes(set, parquet.WithCompression(compress.Codecs.Snappy)), listed},
		{"delta.parquet", episodes(set, deltaEncodings...), listed},
		{"log.npz", npzOf(set), cart},
		{"log.csv", encoded(t, set, CSV), cart},
		{"log.zst", zstdOf(encoded(t, set, CSV)), cart},
	}
}

func allocatedBytes() uint64 {
	total := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(total)
	return total[0].Value.Uint64()
}

// survives reads damaged data, which must take little memory, and name the file if it fails.
func survives(t *testing.T, path string, data []byte, s Schema) error {
	require.NoError(t, os.Remove(path)) // overwriting makes some file systems wait for the disk
	require.NoError(t, os.WriteFile(path, data, 0o644))
	before := allocatedBytes()
	_, _, err := read(t, path, s)
	require.Less(t, allocatedBytes()-before, uint64(200<<20))
	if err != nil {
		require.ErrorContains(t, err, path)
	}
	return err
}

func TestDamageEndsInAnErrorThatNamesTheFile(t *testing.T) {
	for _, s := range samples(t) {
		path := saved(t, s.name, s.data)
		requireRuns(t, randomRuns(4, 3), path, s.schema)
		for cut := 0; cut < len(s.data); cut += 11 {
			if err := survives(t, path, s.data[:cut], s.schema); s.name != "log.csv" { // text may end after any run
				assert.Error(t, err, "%s cut at %d", s.name, cut)
			}
		}
		r := rng.New(3, s.name)
		for range 250 {
			flipped := slices.Clone(s.data)
			flipped[r.IntN(len(flipped))] ^= 1 << r.IntN(8)
			_ = survives(t, path, flipped, s.schema) // a flipped value cannot be noticed
		}
	}
}

func TestAStreamCutBetweenBatchesIsNotAShorterLog(t *testing.T) {
	data := encoded(t, randomRuns(4, 3), ArrowStream)
	_, _, err := read(t, saved(t, "log.arrows", data[:len(data)-8]), cart)
	assert.ErrorContains(t, err, "no end marker")
}

// FuzzLog covers the Arrow, Parquet, NumPy and CSV readers, which are picked by content.
func FuzzLog(f *testing.F) {
	for _, s := range samples(f) {
		f.Add(s.data)
	}
	f.Add([]byte("title\nrun;time;px;vx;ux\n\"a\";01.02.2024 10:00;1,5;[1, 2];3\n"))
	path := saved(f, "log", "")
	f.Fuzz(func(t *testing.T, data []byte) { survivesEverything(t, path, data) })
}

func TestAnyTextGivesRunsOrAnErrorThatNamesTheFile(t *testing.T) {
	cells := strings.Split(`run|step|time|px|vx|ux|px_0|px_1|px_2|#|# |0|0|1|1|2|3|0.5|1,5|1,234|1e999|NaN||||`+
		`"|"a,b"|[1, 2]|[]|[|13/1/2024|0:01|x`, "|")
	path := saved(t, "log.csv", "")
	rapid.Check(t, func(rt *rapid.T) {
		delimiter := rapid.SampledFrom([]string{",", ";", " ", "\t"}).Draw(rt, "delimiter")
		text := rapid.SampledFrom([]string{"", "run,step,px,vx,ux\n", "time,px,vx,ux\n"}).Draw(rt, "header")
		text = strings.ReplaceAll(text, ",", delimiter)
		for _, row := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(cells), 1, 5), 0, 6).Draw(rt, "rows") {
			text += strings.Join(row, delimiter) + rapid.SampledFrom([]string{"\n", "\n", "\r\n", "\r", ""}).Draw(rt,
				"end")
		}
		survivesEverything(t, path, []byte(text))
	})
}

func survivesEverything(t *testing.T, path string, data []byte) {
	_ = survives(t, path, data, cart)
	resampled := cart
	resampled.Resample.Size, resampled.Horizon, resampled.Angles = 0.5, 1, cart.States
	_ = survives(t, path, data, resampled)
	log, err := Open(t.Context(), path)
	if err != nil {
		return
	}
	_, _ = log.Convert(t.Context(), io.Discard, CSV, Schema{}, "")
	if p, err := log.Inspect(t.Context(), Schema{}); err != nil {
		require.ErrorContains(t, err, path)
	} else {
		require.LessOrEqual(t, len(p.Roles().States), len(p.Columns))
		require.Less(t, p.Shorter(p.Horizon()), p.Runs)
		must(json.Marshal(p))
	}
}
