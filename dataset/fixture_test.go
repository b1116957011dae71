package dataset

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/planner/dataset/internal/damage"
	"example.com/planner/dataset/internal/table"
	"example.com/planner/internal/rng"
	"example.com/planner/trajectory"
)

var cart = Schema{States: []string{"px", "vx"}, Controls: []string{"ux"}}

// randomRuns has values in eighths, which every type and notation holds exactly.
func randomRuns(runs, steps int) *trajectory.Set {
	set, r := trajectory.NewSet(cart.States, cart.Controls, runs, steps), rng.New(1, "runs")
	for _, data := range [][]float64{set.X, set.U} {
		for i := range data {
			data[i] = math.Round(40*r.NormFloat64())/8 + 0
		}
	}
	return set
}

func encoded(t testing.TB, set *trajectory.Set, format Format) []byte {
	var out bytes.Buffer
	require.NoError(t, Write(t.Context(), &out, format, set, ""))
	return out.Bytes()
}

func saved[Data string | []byte](t testing.TB, name string, data Data) string {
	return savedIn(t, t.TempDir(), name, data)
}

func savedIn[Data string | []byte](t testing.TB, folder, name string, data Data) string {
	path := filepath.Join(folder, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(data), 0o644))
	return path
}

func opened(t testing.TB, path string) *Log {
	log, err := Open(t.Context(), path)
	require.NoError(t, err)
	return log
}

func read(t testing.TB, path string, s Schema) (*trajectory.Set, []string, error) {
	log, err := Open(t.Context(), path)
	if err != nil {
		return nil, nil, err
	}
	return log.Runs(t.Context(), s)
}

// requireRuns checks a log's values, whatever it calls its runs.
func requireRuns(t testing.TB, want *trajectory.Set, path string, s Schema) {
	t.Helper()
	got, _, err := read(t, path, s)
	require.NoError(t, err)
	require.Equal(t, want.X, got.X, path)
	require.Equal(t, want.U, got.U, path)
}

func shared(t testing.TB, name string) string {
	path := filepath.Join("..", "..", "shared", "data", name)
	if _, err := os.Stat(path); err != nil {
		t.Skip("no public data at", path)
	}
	return path
}

func must[T any](value T, err error) T { return damage.Must(value, err) }

// columnsOf reads some fields of a table whole.
func columnsOf(t testing.TB, source table.Table, fields ...int) []table.Array {
	whole, err := table.Gather(t.Context(), source, table.Request{Numbers: fields})
	require.NoError(t, err)
	return whole.Numbers
}
