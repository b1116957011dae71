package support

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/planner/internal/engine/simd"
)

// partition gives each point to its nearest centre. The points have a column for each axis.
type partition struct {
	columns [][]float64
	centres int
	// owners has each point's centre, and nearest the squared distance to it.
	owners           []int
	nearest          []float64
	squares, scratch []float64
}

func partitionBy(columns, centres [][]float64) *partition {
	n := len(columns[0])
	p := &partition{
		columns: columns, owners: make([]int, n), nearest: slices.Repeat([]float64{math.Inf(1)}, n),
		squares: make([]float64, n), scratch: make([]float64, n),
	}
	for _, centre := range centres {
		p.add(centre)
	}
	return p
}

// add gives one more centre the points that are nearest to it.
func (p *partition) add(centre []float64) {
	squaredDistances(p.squares, p.scratch, p.columns, centre)
	for i, square := range p.squares {
		if square < p.nearest[i] {
			p.nearest[i], p.owners[i] = square, p.centres
		}
	}
	p.centres++
}

// means returns the mean point of each centre that has any.
func (p *partition) means() (means [][]float64) {
	axes := len(p.columns)
	sums, members := make([]float64, p.centres*axes), make([]float64, p.centres)
	for i, owner := range p.owners {
		members[owner]++
		for k, column := range p.columns {
			sums[owner*axes+k] += column[i]
		}
	}
	for owner, n := range members {
		if n > 0 {
			mean := sums[owner*axes:][:axes:axes]
			floats.Scale(1/n, mean)
			means = append(means, mean)
		}
	}
	return means
}

// Centres returns at most count centres for some points, given by column, and the greatest distance from a point to
// its nearest centre. Each next centre is the point farthest from those before it; all then move to their points' mean.
func Centres(columns [][]float64, count int) (centres [][]float64, radius float64) {
	const apart = 1e-12
	p := partitionBy(columns, nil)
	for next := 0; p.centres < count && p.nearest[next] > apart; next = floats.MaxIdx(p.nearest) {
		p.add(pointOf(columns, next))
	}
	centres = p.means()
	return centres, farthest(columns, centres)
}

// farthest returns the greatest distance from a point to its nearest centre.
func farthest(columns, centres [][]float64) float64 {
	p := partitionBy(columns, nil)
	for _, centre := range centres {
		squaredDistances(p.squares, p.scratch, columns, centre)
		simd.Min(p.nearest, p.nearest, p.squares)
	}
	return math.Sqrt(floats.Max(p.nearest))
}

func squaredDistances(dst, scratch []float64, columns [][]float64, centre []float64) {
	clear(dst)
	for k, c := range centre {
		simd.Affine(scratch, columns[k], 1, -c)
		simd.FMA(dst, scratch, scratch, dst)
	}
}

func pointOf(columns [][]float64, i int) []float64 {
	point := make([]float64, len(columns))
	for k, column := range columns {
		point[k] = column[i]
	}
	return point
}
