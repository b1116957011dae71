package problem_test

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"example.com/planner/problem"
)

// amongCircles returns a problem with a polygon to avoid, and a larger one to stay in.
func amongCircles(vertices int) *problem.Problem {
	circle := func(radius float64) []problem.Region {
		shape := &problem.Polygon{Axes: [2]string{"px", "py"}}
		for i := range vertices {
			sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(vertices))
			shape.Vertices = append(shape.Vertices, [2]float64{radius * cos, radius * sin})
		}
		return []problem.Region{{Polygon: shape}}
	}
	return &problem.Problem{
		States: []string{"px", "py"}, Controls: []string{"u"},
		Constraints: []problem.Constraint{{Name: "ring", Delta: 0.1, Avoid: circle(1), Stay: circle(1e25)}},
	}
}

func TestLongPolygonsAreWrittenAndReadAsTheLibraryWould(t *testing.T) {
	p := amongCircles(100)
	text, err := p.YAML()
	require.NoError(t, err)
	assert.Equal(t, amongCircles(100), p)
	var plain strings.Builder
	encoder := yaml.NewEncoder(&plain)
	encoder.SetIndent(2)
	require.NoError(t, encoder.Encode(p))
	require.Equal(t, plain.String(), text)

	list := text[strings.Index(text, "[[") : strings.Index(text, "]]")+2]
	for _, variant := range []string{
		text, strings.ReplaceAll(text, "], [", "],\n          ["), text + "# " + list,
		strings.Replace(text, "ring", "'"+list+"'", 1), strings.Replace(text, "[1, 0]", "[+1., 0]", 1),
	} {
		var want problem.Problem
		require.NoError(t, yaml.Unmarshal([]byte(variant), &want))
		got, err := problem.Parse([]byte(variant))
		require.NoError(t, err)
		assert.Equal(t, &want, got)
	}
}

func TestFaultsInLongPolygonsNameTheirLine(t *testing.T) {
	text, err := amongCircles(100).YAML()
	require.NoError(t, err)
	text = strings.ReplaceAll(text, "], [", "],\n          [")
	line := 1 + strings.Count(text[:strings.Index(text, "[1e+25, 0]")], "\n")
	for vertex, want := range map[string]string{
		"[1e+25, 0, 0]": "[0]: expected a list of 2 items",
		"[-2e+25, 0]":   ": the side from",
	} {
		_, err = problem.Parse([]byte(strings.Replace(text, "[1e+25, 0]", vertex, 1)))
		assert.ErrorContains(t, err, fmt.Sprintf("line %d: constraints[0].stay[0].polygon.vertices%s", line, want))
	}
}

func TestLongPolygonsTakeLittleMemory(t *testing.T) {
	const bytesPerVertex = 1000 // the library alone takes over 5,000
	var before, after runtime.MemStats
	p := amongCircles(problem.MaxVertices)
	runtime.ReadMemStats(&before)
	text, err := p.YAML()
	require.NoError(t, err)
	_, err = problem.Parse([]byte(text))
	require.NoError(t, err)
	runtime.ReadMemStats(&after)
	assert.Less(t, int(after.TotalAlloc-before.TotalAlloc)/(2*problem.MaxVertices), bytesPerVertex)
}
