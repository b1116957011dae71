package polygon

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func assertTiles(t require.TestingT, ring []Point) [][]Point {
	parts, err := ConvexParts(ring)
	require.NoError(t, err)
	total := 0.0
	for _, part := range parts {
		require.True(t, isConvex(part))
		total += area(part)
	}
	assert.InEpsilon(t, math.Abs(area(ring)), total, 1e-9)
	return parts
}

func TestPartsOfAStarAddUpToIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		radii := rapid.SliceOfN(rapid.Float64Range(0.5, 3), 3, 60).Draw(t, "radii")
		ring := make([]Point, len(radii))
		for i, r := range radii {
			sin, cos := math.Sincos(-2 * math.Pi * float64(i) / float64(len(radii)))
			ring[i] = Point{r * cos, r * sin}
		}
		assertTiles(t, ring)
	})
}

func TestShapesAsPeopleDrawThem(t *testing.T) {
	closedSquare := []Point{{0, 0}, {1, 0}, {2, 0}, {2, 2}, {0, 2}, {0, 0}}
	assert.Len(t, assertTiles(t, closedSquare), 1)
	letterL := []Point{{0, 0}, {2, 0}, {2, 1}, {1, 1}, {1, 2}, {0, 2}}
	assert.Len(t, assertTiles(t, letterL), 2)
	frame := []Point{{0, 0}, {3, 0}, {3, 3}, {0, 3}, {0, 0}, {1, 1}, {1, 2}, {2, 2}, {2, 1}, {1, 1}}
	assertTiles(t, frame)

	_, err := ConvexParts([]Point{{0, 0}, {1, 1}, {1, 0}, {0, 1}})
	assert.ErrorContains(t, err, "crosses")
	_, err = ConvexParts([]Point{{0, 0}, {1, 1}, {2, 2}})
	assert.ErrorContains(t, err, "no area")
}
