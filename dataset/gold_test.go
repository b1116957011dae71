package dataset

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// goldFile is the part of Arrow's integration format that describes top-level numbers.
type goldFile struct {
	Schema struct {
		Fields []struct {
			Name string
			Type struct {
				Name  string
				Scale int
			}
			Dictionary any
		}
	}
	Batches []struct {
		Columns []struct {
			Validity []int
			Data     []json.RawMessage
		}
	}
}

// numbers returns the values of a column of integers, floats, decimals or truth values.
func (g *goldFile) numbers(column int) (values []float64, ok bool) {
	f := g.Schema.Fields[column]
	if f.Dictionary != nil || !strings.Contains(" int floatingpoint decimal bool ", " "+f.Type.Name+" ") {
		return nil, false
	}
	words := strings.NewReplacer(`"`, "", "true", "1", "false", "0")
	for _, batch := range g.Batches {
		for i, cell := range batch.Columns[column].Data {
			v := must(strconv.ParseFloat(words.Replace(string(cell)), 64)) / math.Pow10(f.Type.Scale)
			if batch.Columns[column].Validity[i] == 0 {
				v = math.NaN()
			}
			values = append(values, v)
		}
	}
	return values, true
}

func TestArrowIntegrationFiles(t *testing.T) {
	compared := 0
	for _, path := range must(filepath.Glob(filepath.Join(shared(t, "arrow-gold"), "*", "*.json.gz"))) {
		var gold goldFile
		require.NoError(t, json.NewDecoder(must(gzip.NewReader(must(os.Open(path))))).Decode(&gold))
		for _, extension := range []string{".arrow_file", ".stream"} {
			table := opened(t, strings.TrimSuffix(path, ".json.gz")+extension).table
			h, want := table.describe(), request{label: none, lenient: true}
			slots := map[string]int{}
			for i, f := range h.fields {
				if f.kind != opaque && (f.kind != textual || f.depth == 0) {
					slots[f.name], want.numbers = len(want.numbers), append(want.numbers, i)
				}
			}
			whole, err := gatherTable(t.Context(), table, want)
			require.NoError(t, err)
			for i, f := range gold.Schema.Fields {
				values, ok := gold.numbers(i)
				if !ok || len(h.find(f.Name)) > 1 {
					continue
				}
				got := whole.arrays[slots[f.Name]].values
				require.Len(t, got, len(values))
				tolerance := 1e-15
				if h.fields[h.find(f.Name)[0]].typeName == "float32" {
					tolerance = 1e-7
				}
				for row, v := range values {
					require.True(t, math.Abs(got[row]-v) <= tolerance*math.Abs(v) || math.IsNaN(v) && math.IsNaN(got[row]), fmt.Sprint(h.path, f.Name, row, v, got[row]))
					compared++
				}
			}
		}
	}
	assert.Greater(t, compared, 5000)
}
