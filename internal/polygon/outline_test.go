package polygon

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func flowerRadius(angle float64) float64 { return 1 + 0.4*math.Sin(5*angle) }

func flower(vertices int) (ring []Point) {
	for i := range vertices {
		angle := 2 * math.Pi * float64(i) / float64(vertices)
		ring = append(ring, Point{flowerRadius(angle) * math.Cos(angle), flowerRadius(angle) * math.Sin(angle)})
	}
	return ring
}

func TestAnOutlineAgreesWithItsCurve(t *testing.T) {
	o, r := NewOutline(flower(4096)), rand.New(rand.NewPCG(1, 2))
	depth := func(p Point) float64 { return flowerRadius(math.Atan2(p[1], p[0])) - math.Hypot(p[0], p[1]) }
	for range 2000 {
		a, b := Point{r.NormFloat64(), r.NormFloat64()}, Point{r.NormFloat64(), r.NormFloat64()}
		least, most := depth(a), depth(a)
		for share := 0.0; share <= 1; share += 1.0 / 1024 {
			d := depth(Point{a[0] + share*(b[0]-a[0]), a[1] + share*(b[1]-a[1])})
			least, most = min(least, d), max(most, d)
		}
		if min(math.Abs(least), math.Abs(most), math.Abs(depth(a))) > 0.01 {
			require.Equal(t, depth(a) > 0, o.Contains(a), a)
			require.Equal(t, least < 0 && most > 0, o.Touches(a, b), "%v to %v", a, b)
		}
	}
}

func TestALargePolygonIsCheckedAndRoughlyCut(t *testing.T) {
	ring := flower(4096)
	require.NoError(t, Check(ring))
	parts, total := RoughParts(ring), 0.0
	for _, part := range parts {
		total += area(part)
	}
	assert.Less(t, len(parts), 32)
	assert.InEpsilon(t, area(ring), total, 0.05)

	ring[10], ring[2000] = ring[2000], ring[10]
	assert.ErrorContains(t, Check(ring), "crosses")
	assert.ErrorContains(t, Check(make([]Point, 1000)), "no area")
}
