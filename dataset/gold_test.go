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

	"example.com/planner/dataset/internal/table"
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
			source := opened(t, strings.TrimSuffix(path, ".json.gz")+extension).table
			h, fields := source.Describe(), []int(nil)
			slots := map[string]int{}
			for i, f := range h.Fields {
				if !f.Kind.IsUnreadable() && (f.Kind != table.Textual || f.Depth == 0) {
					slots[f.Name], fields = len(fields), append(fields, i)
				}
			}
			columns := columnsOf(t, source, fields...)
			for i, f := range gold.Schema.Fields {
				values, ok := gold.numbers(i)
				if !ok || len(h.Find(f.Name)) > 1 {
					continue
				}
				got := columns[slots[f.Name]].Values
				require.Len(t, got, len(values))
				tolerance := 1e-15
				if h.Fields[h.Find(f.Name)[0]].TypeName == "float32" {
					tolerance = 1e-7
				}
				for row, v := range values {
					require.True(t, math.Abs(got[row]-v) <= tolerance*math.Abs(v) ||
						math.IsNaN(v) && math.IsNaN(got[row]), fmt.Sprint(h.Path, f.Name, row, v, got[row]))
					compared++
				}
			}
		}
	}
	assert.Greater(t, compared, 5000)
}
