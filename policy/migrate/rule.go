package migrate

import (
	"math"
	"slices"

	"example.com/planner/internal/engine/vexpr"
)

// rule chooses the controls of one step. With z = (coordinates − Origin)·Whitener, drawn in to |z| ≤ Radius, its
// features are 1, z, the products of two of z, and Gaussian kernels of width Sigma at Centres. It takes the action a
// with the least features·Q, and sets the controls to Offsets[a] + Follows[a] ⊙ (z·Gain), within Low and High.
type rule struct {
	Origin []float64 `json:"origin"`
	// Angles lists the coordinates whose differences are taken modulo 2π.
	Angles   []int     `json:"angles"`
	Whitener matrix    `json:"whitener"`
	Centres  matrix    `json:"centres"`
	Sigma    float64   `json:"sigma"`
	Radius   float64   `json:"radius"`
	Offsets  matrix    `json:"offsets"`
	Follows  matrix    `json:"follows"`
	Gain     matrix    `json:"gain"`
	Low      []float64 `json:"low"`
	High     []float64 `json:"high"`
	Q        matrix    `json:"q"`
}

// matrix is a list of rows.
type matrix [][]float64

func (m matrix) is(rows, columns int) bool {
	ragged := slices.ContainsFunc(m, func(row []float64) bool { return len(row) != columns })
	return rows > 0 && len(m) == rows && !ragged
}

func (m matrix) column(j int) (values []float64) {
	for _, row := range m {
		values = append(values, row[j])
	}
	return values
}

// sizes is what the rules of one law share, once they are padded.
type sizes struct {
	coordinates, controls, centres, actions int
	angles                                  []int
}

// maxCrossed is the most coordinates whose products are all features; beyond it only squares are.
const maxCrossed = 16

// products lists the pairs of coordinates that are features.
func (s sizes) products() (pairs [][2]int) {
	for a := range s.coordinates {
		for b := a; b < s.coordinates && (b == a || s.coordinates <= maxCrossed); b++ {
			pairs = append(pairs, [2]int{a, b})
		}
	}
	return pairs
}

func (r rule) fits(s sizes) bool {
	d, actions := s.coordinates, len(r.Offsets)
	coordinates := len(r.Origin) == d && r.Whitener.is(d, d) && r.Centres.is(len(r.Centres), d)
	spread := r.Sigma > 0 && r.Radius >= 0
	unknown := func(k int) bool { return k < 0 || k >= d }
	angles := slices.Equal(r.Angles, s.angles) && !slices.ContainsFunc(r.Angles, unknown)
	choices := r.Offsets.is(actions, s.controls) && r.Follows.is(actions, s.controls) && r.Gain.is(d, s.controls)
	limits := len(r.Low) == s.controls && len(r.High) == s.controls
	values := r.Q.is(1+d+len(s.products())+len(r.Centres), actions)
	return coordinates && spread && angles && choices && limits && values
}

// widen returns limits that hold the rule's too.
func (r rule) widen(limits [][2]float64) [][2]float64 {
	for j := range r.Low {
		if j == len(limits) {
			limits = append(limits, [2]float64{r.Low[j], r.High[j]})
		}
		limits[j] = [2]float64{min(limits[j][0], r.Low[j]), max(limits[j][1], r.High[j])}
	}
	return limits
}

// row lays the rule out in the order in which emitRule reads it. Spare centres
// have no weight, and spare actions copy the first, which wins a tie.
func (r rule) row(s sizes) []float64 {
	row := slices.Clone(r.Origin)
	for k := range s.coordinates {
		row = append(row, r.Whitener.column(k)...)
	}
	row = append(row, r.Radius)
	spareCentres := s.centres - len(r.Centres)
	scale := -0.5 / (r.Sigma * r.Sigma)
	for _, centre := range r.Centres {
		// The exponent −|z − centre|²/2σ² is linear in (|z|², 1, z).
		length, slopes := 0.0, []float64{}
		for _, v := range centre {
			length += v * v
			slopes = append(slopes, single(-2*scale*v))
		}
		row = append(row, single(scale), single(scale*length))
		row = append(row, slopes...)
	}
	row = append(row, make([]float64, spareCentres*(2+s.coordinates))...)
	advantages := r.advantages()
	for a := range s.actions {
		if a >= len(r.Offsets) {
			a = 0
		}
		row = slices.Concat(row, advantages.column(a), make([]float64, spareCentres), r.Offsets[a], r.Follows[a])
	}
	for j := range s.controls {
		row = append(row, r.Gain.column(j)...)
		row = append(row, r.Low[j], r.High[j])
	}
	return row
}

// single rounds a coefficient to float32, in which these policies were rated.
func single(v float64) float64 { return float64(float32(v)) }

// advantages returns Q less what the actions share, at unit size.
func (r rule) advantages() matrix {
	centred, size := make(matrix, len(r.Q)), math.SmallestNonzeroFloat64
	for i, row := range r.Q {
		sum := 0.0
		for _, v := range row {
			sum += v
		}
		for _, v := range row {
			advantage := v - sum/float64(len(row))
			centred[i] = append(centred[i], advantage)
			size = max(size, math.Abs(advantage))
		}
	}
	for _, row := range centred {
		for a := range row {
			row[a] = single(row[a] / size)
		}
	}
	return centred
}

// cursor reads a row from the front.
type cursor struct {
	g    *vexpr.Graph
	rest []node
}

func (c *cursor) take(count int) []node {
	taken := c.rest[:count]
	c.rest = c.rest[count:]
	return taken
}

// dot takes a coefficient for each value, and returns the sum of their products.
func (c *cursor) dot(values []node) node {
	sum := c.g.Const(0)
	for i, coefficient := range c.take(len(values)) {
		sum = c.g.FMA(coefficient, values[i], sum)
	}
	return sum
}

// emitRule emits the rule that a row holds. A run is outside from one standard deviation beyond its radius.
func emitRule(g *vexpr.Graph, s sizes, row, coordinates []node) (controls []node, outside node) {
	c := &cursor{g, row}
	z := locate(c, s, coordinates)
	length, radius := g.Sqrt(squaredLength(g, z)), c.take(1)[0]
	shrink := g.Select(g.Less(radius, length), g.Div(radius, length), g.Const(1))
	var drawnIn []node
	for _, v := range z {
		drawnIn = append(drawnIn, g.Mul(v, shrink))
	}
	action := bestAction(c, s, features(c, s, drawnIn))
	for j := range s.controls {
		u := g.FMA(action[s.controls+j], c.dot(z), action[j])
		limits := c.take(2)
		controls = append(controls, g.Clip(u, limits[0], limits[1]))
	}
	return controls, g.Not(g.LessEq(length, g.Add(radius, g.Const(1))))
}

func squaredLength(g *vexpr.Graph, z []node) node { return (&cursor{g, z}).dot(z) }

// locate returns z.
func locate(c *cursor, s sizes, coordinates []node) (z []node) {
	var centred []node
	for k, origin := range c.take(s.coordinates) {
		centred = append(centred, c.g.Sub(coordinates[k], origin))
	}
	for _, k := range s.angles {
		centred[k] = c.g.Wrap(centred[k])
	}
	for range s.coordinates {
		z = append(z, c.dot(centred))
	}
	return z
}

// leastExponent keeps a kernel from becoming subnormal, which is very slow on some processors.
const leastExponent = -40

func features(c *cursor, s sizes, z []node) []node {
	g := c.g
	all := append([]node{g.Const(1)}, z...)
	exponent := append([]node{squaredLength(g, z)}, all...)
	for _, pair := range s.products() {
		all = append(all, g.Mul(z[pair[0]], z[pair[1]]))
	}
	for range s.centres {
		all = append(all, g.Exp(g.Max(c.dot(exponent), g.Const(leastExponent))))
	}
	return all
}

// bestAction returns the offsets, and then the follows, of the first action with the least value.
func bestAction(c *cursor, s sizes, features []node) []node {
	least := c.dot(features)
	best := slices.Clone(c.take(2 * s.controls))
	for range s.actions - 1 {
		value := c.dot(features)
		better := c.g.Less(value, least)
		least = c.g.Select(better, value, least)
		for i, n := range c.take(len(best)) {
			best[i] = c.g.Select(better, n, best[i])
		}
	}
	return best
}
