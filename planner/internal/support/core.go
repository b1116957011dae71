package support

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/trajectory"
)

// The core has up to coreBalls, each with at least fewestMembers logged steps, of which it holds the share coreShare.
const coreBalls, fewestMembers, coreShare = 32, 20, 0.9

// Core is where the logged steps are dense: a union of balls over the states, the exogenous signals and the
// controls, in standard units. Its balls are small where steps are many, unlike those of a Cover.
type Core struct {
	region *Region
	// remembers adds an axis for each control: its gap to its own recent average.
	remembers bool
	centres   [][]float64
	// squaredRadii has one for each centre, and radius is the root of their mean.
	squaredRadii []float64
	radius       float64
	// edges has the lower and the upper one of each axis, which a ball may reach past.
	edges [][2]edge
}

// edge is a quantile near one end of an axis. unit is the deviation of a normal variable that has it as far
// from its median, signed outward: a skewed variable has a sharp edge, whose far side is soon unknown.
type edge struct{ at, unit float64 }

func edgesOf(column []float64) [2]edge {
	const beyond, deviations, leastUnit = 0.005, 2.576, 0.1
	sorted := slices.Sorted(slices.Values(column))
	quantile := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, sorted, nil) }
	lo, median, hi := quantile(beyond), quantile(0.5), quantile(1-beyond)
	return [2]edge{{lo, -max((median-lo)/deviations, leastUnit)}, {hi, max((hi-median)/deviations, leastUnit)}}
}

// recentSteps is the time constant of a control's recent average.
const recentSteps = 4

// NewCore finds the core of the runs that the region was made from, by k-means.
// For a plant that remembers, it also matters how the controls came to where they are.
func (r *Region) NewCore(runs *trajectory.Set, remembers bool) *Core {
	const rounds = 6
	c := &Core{region: r, remembers: remembers}
	columns := c.sample(runs)
	n := len(columns[0])
	count := min(coreBalls, n/fewestMembers+1)
	for i := range count {
		c.centres = append(c.centres, pointOf(columns, i*n/count))
	}
	for range rounds {
		c.centres = partitionBy(columns, c.centres).means()
	}
	cells := partitionBy(columns, c.centres)
	members := make([][]float64, len(c.centres))
	for i, owner := range cells.owners {
		members[owner] = append(members[owner], cells.nearest[i])
	}
	for _, own := range members {
		own = append(own, 0) // so that none is empty
		slices.Sort(own)
		c.squaredRadii = append(c.squaredRadii, stat.Quantile(coreShare, stat.Empirical, own, nil))
	}
	for _, column := range columns {
		c.edges = append(c.edges, edgesOf(column))
	}
	c.radius = math.Sqrt(stat.Mean(c.squaredRadii, nil))
	return c
}

// sample returns a column for each axis, over some steps of the first runs.
func (c *Core) sample(runs *trajectory.Set) [][]float64 {
	const size, mostRuns = 8192, 1024
	r, n := c.region, min(runs.Len(), mostRuns)
	first, present, every := r.firstControl(), r.firstControl()+r.Controls, n*runs.Steps/size+1
	columns := make([][]float64, present)
	if c.remembers {
		columns = make([][]float64, r.joint())
	}
	z, average := make([]float64, r.joint()), make([]float64, r.Controls)
	for run := range n {
		for t := range runs.Length(run) {
			r.Locate(z, runs, run, t)
			if t == 0 {
				copy(average, z[first:])
			}
			gaps := floats.SubTo(z[present:], z[first:present], average)
			floats.AddScaled(average, 1.0/recentSteps, gaps)
			for k := 0; k < len(columns) && (run+t)%every == 0; k++ {
				columns[k] = append(columns[k], z[k])
			}
		}
	}
	return columns
}

// standard returns a step's value on each axis.
func (c *Core) standard(g *vexpr.Graph, s Step) []node {
	r := c.region
	s.Previous = s.Controls
	z := r.standard(g, s)[:r.firstControl()+r.Controls]
	for k := 0; k < r.Controls && c.remembers; k++ {
		u, average := z[r.firstControl()+k], g.Carry(g.Const(0))
		gap := g.Select(g.Step(), g.Sub(u, average), g.Const(0))
		g.Next(average, g.FMA(g.Const(1.0/recentSteps-1), gap, u))
		z = append(z, gap)
	}
	return z
}

// Distance returns about how far a step lies outside the core, in standard units. It is 0 inside. One
// root serves all balls: that of the least |z − centre|² − radius², as if that ball had the usual radius.
func (c *Core) Distance(g *vexpr.Graph, s Step) node {
	z := c.standard(g, s)
	power := g.Max(leastPower(g, z, c.centres, c.squaredRadii), g.Const(0))
	const smooth = 1e-2 // the root has no slope at 0
	radius := c.radius + smooth
	distance := g.Sub(g.Sqrt(g.Add(power, g.Const(radius*radius))), g.Const(radius))
	for k, edges := range c.edges {
		for _, e := range edges {
			distance = g.Max(distance, g.FMA(z[k], g.Const(1/e.unit), g.Const(-e.at/e.unit)))
		}
	}
	return distance
}
