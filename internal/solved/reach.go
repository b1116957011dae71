// Package solved holds small control tasks whose exact answers can be computed, to check dynamic programming against.
package solved

import (
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/system"
)

// Reach is a task in one or two dimensions with one control in [−1, 1] and normal noise:
// stay in [−1, 1] on each axis, and end within Target of 0 on each.
type Reach struct {
	Name    string
	Horizon int
	Target  float64
	// next is the YAML of each state's equation, and step the same as a mean and a deviation per axis.
	next []string
	step func(x, y, u float64) (mean, deviation [2]float64)
}

// Reaches returns the tasks.
func Reaches() []Reach {
	return []Reach{
		{"linear, 1 state", 6, 0.3, []string{"1.15 * x + 0.15 * u + normal(0, 0.1)"},
			func(x, _, u float64) (_, _ [2]float64) { return [2]float64{1.15*x + 0.15*u}, [2]float64{0.1} }},
		{"nonlinear, 1 state", 6, 0.4, []string{"x + 0.2 * sin(3 * x) + 0.2 * u + normal(0, 0.08 + 0.06 * x^2)"},
			func(x, _, u float64) (_, _ [2]float64) {
				return [2]float64{x + 0.2*math.Sin(3*x) + 0.2*u}, [2]float64{0.08 + 0.06*x*x}
			}},
		{"double integrator", 8, 0.5,
			[]string{"x + 0.25 * y + 0.03125 * u + normal(0, 0.07)", "y + 0.25 * u + normal(0, 0.07)"},
			func(x, y, u float64) (_, _ [2]float64) {
				return [2]float64{x + 0.25*y + 0.03125*u, y + 0.25*u}, [2]float64{0.07, 0.07}
			}},
		{"pendulum", 8, 0.5, []string{"x + 0.2 * y + normal(0, 0.06)", "y + 0.2 * sin(2 * x) + 0.2 * u + normal(0, 0.08)"},
			func(x, y, u float64) (_, _ [2]float64) {
				return [2]float64{x + 0.2*y, y + 0.2*math.Sin(2*x) + 0.2*u}, [2]float64{0.06, 0.08}
			}},
	}
}

// Dimensions returns the number of states.
func (r Reach) Dimensions() int { return len(r.next) }

// System returns the simulator, whose logs start uniformly in and just around the safe set.
func (r Reach) System() (*system.System, error) {
	names := []string{"x", "y"}[:r.Dimensions()]
	each := func(value func(k int) string) string {
		var parts []string
		for k, name := range names {
			parts = append(parts, name+": "+value(k))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	box := func(size float64) string {
		return each(func(int) string { return fmt.Sprintf("[%g, %g]", -size, size) })
	}
	return system.Parse(fmt.Appendf(nil, `
states: [%s]
controls: [u]
bounds: {u: [-1, 1]}
start: %s
next: %s
task:
  horizon: %d
  constraints: [{name: task, delta: 0.5, stay: [{box: %s}], reach: [{box: %s}]}]`,
		strings.Join(names, ", "), each(func(int) string { return `"uniform(-1.1, 1.1)"` }),
		each(func(k int) string { return `"` + r.next[k] + `"` }), r.Horizon, box(1), box(r.Target)))
}

// spaced returns the i-th of count points from −1 to 1.
func spaced(i, count int) float64 { return 2*float64(i)/float64(count-1) - 1 }

// Points returns an even grid over the safe set.
func (r Reach) Points() (points [][]float64) {
	const line, side = 41, 11
	if r.Dimensions() == 1 {
		for i := range line {
			points = append(points, []float64{spaced(i, line)})
		}
		return points
	}
	for i := range side * side {
		points = append(points, []float64{spaced(i/side, side), spaced(i%side, side)})
	}
	return points
}

// Exact returns the best probability from each point, by dynamic programming on a grid of cells.
func (r Reach) Exact(points [][]float64, firstHit bool) []float64 {
	cells := [2]int{200, 1}
	if r.Dimensions() == 2 {
		cells = [2]int{40, 40}
	}
	centre := func(axis, i int) float64 { return (2*float64(i)+1)/float64(cells[axis]) - 1 }
	var later []float64
	for range r.Horizon {
		value := make([]float64, cells[0]*cells[1])
		for i := range value {
			x, y := centre(0, i/cells[1]), centre(1, i%cells[1])
			if max(math.Abs(x), math.Abs(y)) <= r.Target && (firstHit || later == nil) {
				value[i] = 1
			} else if later != nil {
				value[i] = r.best(x, y, later, cells)
			}
		}
		later = value
	}
	probability := make([]float64, len(points))
	for i, p := range points {
		probability[i] = r.best(p[0], p[len(p)-1], later, cells)
	}
	return probability
}

// best returns the greatest expectation of the next cell's value over a grid of controls.
func (r Reach) best(x, y float64, value []float64, cells [2]int) (best float64) {
	const controls = 11
	for a := range controls {
		mean, deviation := r.step(x, y, spaced(a, controls))
		first, mass := [2]int{}, [2][]float64{nil, {1}}
		for axis := range r.Dimensions() {
			first[axis], mass[axis] = cellMasses(distuv.Normal{Mu: mean[axis], Sigma: deviation[axis]}, cells[axis])
		}
		sum := 0.0
		for i, p := range mass[0] {
			for j, q := range mass[1] {
				sum += p * q * value[(first[0]+i)*cells[1]+first[1]+j]
			}
		}
		best = max(best, sum)
	}
	return best
}

// cellMasses returns the probability of each of the equal cells of [−1, 1] within a few deviations of the mean.
func cellMasses(n distuv.Normal, cells int) (first int, masses []float64) {
	const deviations = 5
	size := 2 / float64(cells)
	first = max(int((n.Mu-deviations*n.Sigma+1)/size), 0)
	below := n.CDF(float64(first)*size - 1)
	for i := first; i < cells && float64(i)*size-1 < n.Mu+deviations*n.Sigma; i++ {
		next := n.CDF(float64(i+1)*size - 1)
		masses = append(masses, next-below)
		below = next
	}
	return first, masses
}
