package support

import (
	"math"
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/trajectory"
)

// Moment is one step of one run.
type Moment struct{ Run, Step int }

// Later returns the moment so many steps on.
func (m Moment) Later(steps int) Moment { return Moment{m.Run, m.Step + steps} }

// Place is a box over a few axes, in standard units.
type Place []Side

// Side is a place's extent along one axis.
type Side struct {
	Axis   int
	Lo, Hi float64
}

func (p Place) depth(g *vexpr.Graph, z []node) node {
	depth := g.Const(math.Inf(1))
	for _, side := range p {
		depth = g.Min(depth, g.Min(g.Sub(z[side.Axis], g.Const(side.Lo)), g.Sub(g.Const(side.Hi), z[side.Axis])))
	}
	return depth
}

func (p Place) holds(z []float64) bool {
	return !slices.ContainsFunc(p, func(side Side) bool { return z[side.Axis] < side.Lo || z[side.Axis] > side.Hi })
}

const (
	// A hazard takes fewestAccidents, has at most mostSides, and is entered by at most mostVisitors of the runs.
	fewestAccidents, mostSides, mostVisitors = 4, 3, 0.25
	// chanceOfPlace is the most likely that so many accidents may be to share a place by chance.
	chanceOfPlace = 1e-3
)

// WithHazard returns the region less the place in which some accidents cluster. It returns nil if they do not.
func (r *Region) WithHazard(runs *trajectory.Set, accidents []Moment) *Region {
	if len(accidents) < fewestAccidents {
		return nil
	}
	sides := r.sidesAround(runs, accidents)
	var place Place
	visitors := 1.0
	for range mostSides {
		best := place
		for _, side := range sides {
			narrower := append(slices.Clone(place), side)
			if share := r.visitorsOf(narrower, runs); share < 0.8*visitors {
				best, visitors = narrower, share
			}
		}
		place = best
	}
	// Each side spends two accidents on its ends, unless it is open there.
	free := float64(len(accidents) - len(place))
	if visitors > mostVisitors || math.Pow(visitors, free)*float64(len(sides)) > chanceOfPlace {
		return nil
	}
	out := *r
	out.Hazards = append(slices.Clone(r.Hazards), place)
	return &out
}

// sidesAround returns, for each state and control, an interval that holds the accidents, and would hold the next one.
func (r *Region) sidesAround(runs *trajectory.Set, accidents []Moment) []Side {
	sides, z := make([]Side, r.firstControl()+r.Controls), make([]float64, r.joint())
	for k := range sides {
		sides[k] = Side{k, math.Inf(1), math.Inf(-1)}
	}
	for _, at := range accidents {
		r.Locate(z, runs, at.Run, at.Step)
		for k := range sides {
			sides[k].Lo, sides[k].Hi = min(sides[k].Lo, z[k]), max(sides[k].Hi, z[k])
		}
	}
	for k, side := range sides {
		// n points leave about 1/(n−1) of their range unseen at each end. Three times that is added.
		margin := 3*(side.Hi-side.Lo)/float64(len(accidents)-1) + leastSlack
		sides[k].Lo, sides[k].Hi = side.Lo-margin, side.Hi+margin
		axis := r.Axes[k]
		if sides[k].Lo < axis.standardValue(axis.Lo) {
			sides[k].Lo = -everywhere
		}
		if sides[k].Hi > axis.standardValue(axis.Hi) {
			sides[k].Hi = everywhere
		}
	}
	return sides
}

// visitorsOf returns the share of the runs that enter a place.
func (r *Region) visitorsOf(place Place, runs *trajectory.Set) float64 {
	const mostRuns = 1024
	n, z := min(runs.Len(), mostRuns), make([]float64, r.joint())
	visitors := 1.0 // the accidents themselves may be among the other runs
	for run := range n {
		for t := range runs.Length(run) {
			r.Locate(z, runs, run, t)
			if place.holds(z) {
				visitors++
				break
			}
		}
	}
	return visitors / float64(n+1)
}
