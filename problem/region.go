package problem

import (
	"maps"
	"math"
	"slices"

	"example.com/planner/internal/polygon"
	"example.com/planner/internal/yamlfile"
)

// Region is a closed set of states. Exactly one of Polygon, Ball, Box, Expr and Func is set.
type Region struct {
	Polygon *Polygon `yaml:"polygon,flow,omitempty"`
	Ball    *Ball    `yaml:"ball,flow,omitempty"`
	Box     Box      `yaml:"box,flow,omitempty"`
	// Expr is a condition on the states, the exogenous signals, the controls and t.
	Expr string `yaml:"expr,omitempty"`
	// Func reports whether x, in the order of States, is inside at step t. It is
	// called concurrently, and must not keep x.
	Func func(x []float64, t int) bool `yaml:"-"`
	// Steps limits the region to some steps. nil leaves the default of its list.
	Steps *Window `yaml:"steps,flow,omitempty"`
}

// Window is the steps {first, last}, both included.
type Window [2]int

// Polygon is the area within a closed chain of vertices, convex or not, in either direction.
type Polygon struct {
	Axes     [2]string    `yaml:"axes" required:"true"`
	Vertices [][2]float64 `yaml:"vertices" required:"true"`
}

// Ball is the states within Radius of Center, measured over Axes.
type Ball struct {
	Axes   []string  `yaml:"axes" required:"true"`
	Center []float64 `yaml:"center" required:"true"`
	Radius float64   `yaml:"radius" required:"true"`
}

// Box gives a range for each of some states.
type Box map[string]Interval

// Axes returns the states that a polygon, ball or box is drawn over, and nil for other regions.
func (r Region) Axes() []string {
	switch {
	case r.Polygon != nil:
		return slices.Clone(r.Polygon.Axes[:])
	case r.Ball != nil:
		return slices.Clone(r.Ball.Axes)
	}
	return slices.Sorted(maps.Keys(r.Box))
}

func (p *Problem) validateRegion(r Region, at yamlfile.Path) error {
	kinds := 0
	for _, set := range []bool{r.Polygon != nil, r.Ball != nil, len(r.Box) > 0, r.Expr != "", r.Func != nil} {
		if set {
			kinds++
		}
	}
	if kinds != 1 {
		return at.Errorf(`a region is exactly one of polygon, ball, box and expr, but this has %d; `+
			`start each with its own "- "`, kinds)
	}
	if err := p.validateWindow(r.Steps, at.To("steps")); err != nil {
		return err
	}
	switch {
	case r.Polygon != nil:
		return p.validatePolygon(r.Polygon, at.To("polygon"))
	case r.Ball != nil:
		return p.validateBall(r.Ball, at.To("ball"))
	}
	return validateIntervals(r.Box, "name", p.Signals(), at.To("box"))
}

func (p *Problem) validateWindow(w *Window, at yamlfile.Path) error {
	switch {
	case w == nil:
	case w[0] < 0 || w[1] < max(w[0], 1):
		return at.Errorf("%v holds none of the steps 1..N; write [first, last]", *w)
	case p.Horizon > 0 && w[0] > p.Horizon:
		return at.Errorf("%v starts after the horizon of %d steps; move it or lengthen the horizon", *w, p.Horizon)
	}
	return nil
}

func (p *Problem) validatePolygon(shape *Polygon, at yamlfile.Path) error {
	if err := validateMembers(shape.Axes[:], "name", p.Signals(), at.To("axes")); err != nil {
		return err
	}
	if n := len(shape.Vertices); n < 3 || n > MaxVertices {
		return at.To("vertices").Errorf("a polygon has from 3 to %d vertices, but this has %d", MaxVertices, n)
	}
	for i, vertex := range shape.Vertices {
		if !finite(vertex[:]...) {
			return at.To("vertices", i).Errorf("a vertex must be finite; use a box or an expr for a region without end")
		}
	}
	return at.To("vertices").Wrap(polygon.Check(shape.Vertices))
}

func (p *Problem) validateBall(ball *Ball, at yamlfile.Path) error {
	switch {
	case len(ball.Axes) == 0:
		return at.To("axes").Errorf("list at least one state")
	case len(ball.Center) != len(ball.Axes) || !finite(ball.Center...):
		return at.To("center").Errorf("give one finite number for each of the %d axes, not %v", len(ball.Axes), ball.Center)
	case !(ball.Radius > 0) || !finite(ball.Radius):
		return at.To("radius").Errorf("must be positive and finite, not %v", ball.Radius)
	}
	return validateMembers(ball.Axes, "name", p.Signals(), at.To("axes"))
}

func validateIntervals(intervals map[string]Interval, kind string, known []string, at yamlfile.Path) error {
	for _, name := range slices.Sorted(maps.Keys(intervals)) {
		if err := validateMember(name, kind, known, at.To(name)); err != nil {
			return err
		}
		if r := intervals[name]; !(r[0] <= r[1]) || math.IsInf(r[0], 1) || math.IsInf(r[1], -1) {
			return at.To(name).Errorf("[%v, %v] is empty; write [low, high]", r[0], r[1])
		}
	}
	return nil
}

func finite(values ...float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
}
