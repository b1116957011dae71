package sampling

import (
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
)

// leastShare keeps every component of a mixture alive.
const leastShare = 1e-3

// mixture is a mixture of normals with diagonal covariances. Its shares are the
// same at all steps, and a component is drawn anew for each sample and step.
type mixture[T Float] struct {
	space            Space
	spread           spread
	adapts           bool
	floor            float64
	shares, masses   []float64
	means, variances [][]float64 // per component; variances are in units of the first
	table            []T         // per step and component, as readComponents takes it
	draw             *drawScan[T]
	expectation      *measureScan[T]
}

// component is a part of a mixture at one step, inside a scan.
type component struct {
	from, logPeak vexpr.Node // the sum of the earlier shares; the log of its share times its density at the mean
	mean, spread  []vexpr.Node
}

func readComponents(table []vexpr.Node, width int) (components []component) {
	for c := range slices.Chunk(table, 2+2*width) {
		components = append(components, component{from: c[0], logPeak: c[1], mean: c[2 : 2+width], spread: c[2+width:]})
	}
	return components
}

func newMixture[T Float](space Space, m Method, seed uint64) *mixture[T] {
	columns := m.Components * (2 + 2*space.Width())
	f := &mixture[T]{
		space: space, spread: newSpread(space), adapts: m.Covariance != Fixed, floor: m.VarianceFloor,
		means:  scatter(space, m.Components, seed),
		shares: slices.Repeat([]float64{1 / float64(m.Components)}, m.Components), masses: make([]float64, m.Components),
		table: make([]T, space.Steps*columns),
	}
	for range m.Components {
		f.variances = append(f.variances, slices.Repeat([]float64{1}, space.Size()))
	}
	f.draw = newDrawScan[T](space, columns, f.emitDraw)
	f.expectation = newMeasureScan[T](space, columns, f.emitExpectation)
	f.publish()
	return f
}

func (f *mixture[T]) emitDraw(g *vexpr.Graph, table, z, std []vexpr.Node) []vexpr.Node {
	components, pick := readComponents(table, len(z)), g.Uniform(vexpr.PerStep|vexpr.PerLane)
	mean, spread := components[0].mean, components[0].spread
	for _, c := range components[1:] {
		reached := g.LessEq(c.from, pick)
		for k := range z {
			mean[k], spread[k] = g.Select(reached, c.mean[k], mean[k]), g.Select(reached, c.spread[k], spread[k])
		}
	}
	for k := range z {
		if f.adapts {
			z[k] = g.Mul(spread[k], z[k])
		}
		z[k] = g.Add(mean[k], g.Mul(std[k], z[k]))
	}
	return z
}

// emitExpectation returns for each component its responsibility r, then r·z for the standardised
// deviations z from its mean, then r·z² if the variances adapt.
func (f *mixture[T]) emitExpectation(g *vexpr.Graph, table, u, inverses []vexpr.Node) (terms []vexpr.Node) {
	var deviations [][]vexpr.Node
	var logs []vexpr.Node
	for _, c := range readComponents(table, len(u)) {
		z, distance := standardised(g, c.mean, u, inverses), g.Const(0)
		for k, scaled := range z {
			if f.adapts {
				scaled = g.Div(scaled, c.spread[k])
			}
			distance = g.Add(distance, g.Mul(scaled, scaled))
		}
		deviations, logs = append(deviations, z), append(logs, g.Add(c.logPeak, g.Scale(-0.5, distance)))
	}
	top, total := logs[0], g.Const(0)
	for _, log := range logs[1:] {
		top = g.Max(top, log)
	}
	densities := make([]vexpr.Node, len(logs))
	for l, log := range logs {
		densities[l] = g.Exp(g.Max(g.Sub(log, top), g.Const(-30))) // stops short of subnormal products, which are slow
		total = g.Add(total, densities[l])
	}
	for l, density := range densities {
		r := g.Mul(density, g.Div(g.Const(1), total))
		terms = append(terms, r)
		for _, z := range deviations[l] {
			terms = append(terms, g.Mul(r, z))
		}
		for _, z := range deviations[l] {
			if f.adapts {
				terms = append(terms, g.Mul(g.Mul(r, z), z))
			}
		}
	}
	return terms
}

func (f *mixture[T]) publish() {
	n, from := f.space.Width(), 0.0
	for l, share := range f.shares {
		f.space.clamp(f.means[l])
		logShare := math.Log(share)
		for t := range f.space.Steps {
			entry, logPeak := f.table[(t*len(f.shares)+l)*(2+2*n):], logShare
			for k := range n {
				spread := math.Sqrt(f.variances[l][t*n+k])
				entry[2+k], entry[2+n+k] = T(f.means[l][t*n+k]), T(spread)
				if spread != 1 {
					logPeak -= math.Log(spread) // the product of many spreads would underflow
				}
			}
			entry[0], entry[1] = T(from), T(logPeak)
		}
		from += share
	}
}

// sumsPerComponent is the number of terms of emitExpectation for one component.
func (f *mixture[T]) sumsPerComponent() int { return 1 + f.space.Width()*(1+count(f.adapts)) }

func (f *mixture[T]) Size() (values, sums int) {
	return f.space.Size(), f.space.Steps * len(f.shares) * f.sumsPerComponent()
}

func (f *mixture[T]) Draw(b Batch[T]) { f.draw.run(b, 0, b.Len, f.table) }

func (f *mixture[T]) Measure(sums []float64, b Batch[T], w []T) {
	f.expectation.run(sums, b, w, f.table)
}

// Update is one step of weighted expectation-maximisation, taken in part if the step size is below 1.
func (f *mixture[T]) Update(sums []float64, step float64) {
	n := f.space.Width()
	clear(f.masses)
	for t := range f.space.Steps {
		for l := range f.shares {
			mass, moments := sums[0], sums[1:f.sumsPerComponent()]
			sums = sums[f.sumsPerComponent():]
			f.masses[l] += mass / float64(f.space.Steps)
			if mass < 1e-12 {
				continue
			}
			for k, std := range f.space.Std {
				d := step * moments[k] / mass
				f.means[l][t*n+k] += std * d
				if variance := &f.variances[l][t*n+k]; f.adapts && std > 0 {
					*variance = max(*variance+step*(moments[n+k]/mass-*variance)-d*d, f.floor)
				}
			}
		}
	}
	for l, mass := range f.masses {
		f.shares[l] = max(f.shares[l]+step*(mass-f.shares[l]), leastShare)
	}
	normalise(f.shares)
	f.publish()
}

// adaptSpread follows the sum of the components' shifts.
func (f *mixture[T]) adaptSpread(sums []float64, gain, step float64) {
	if f.adapts || f.spread.idle {
		return
	}
	n, each := f.space.Width(), f.sumsPerComponent()
	for i := range f.space.Size() {
		shift := 0.0
		for l := range f.shares {
			shift += sums[(i/n*len(f.shares)+l)*each+1+i%n]
		}
		f.spread.extend(i, shift, gain)
	}
	f.spread.adapt(f.means[heaviest(f.shares)], step)
}

func heaviest(masses []float64) int { return slices.Index(masses, slices.Max(masses)) }

func (f *mixture[T]) Mode(dst []float64) { copy(dst, f.means[heaviest(f.shares)]) }

func (f *mixture[T]) SetMode(plan []float64) {
	copy(f.means[heaviest(f.shares)], plan)
	f.publish()
}

func (f *mixture[T]) Shift() {
	f.spread.shift()
	for l, variances := range f.variances {
		f.space.shiftPlan(f.means[l])
		f.space.shift(variances)
		simd.Fill(variances[len(variances)-f.space.Width():], 1)
	}
	f.publish()
}
