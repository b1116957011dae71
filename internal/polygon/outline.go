package polygon

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// MostCut is the most vertices of a polygon that is worth cutting into convex parts. One with more is an Outline.
const MostCut = 512

// Outline is a polygon's sides in a tree of bounding boxes, so that a test takes about O(log n) time.
type Outline struct {
	// chain holds the ends of consecutive sides, unless halves do, and lo and hi their bounds.
	chain  []Point
	lo, hi Point
	// halves is nil for a few sides.
	halves *[2]Outline
}

// NewOutline indexes a polygon's sides. It keeps the vertices, and does not copy them.
func NewOutline(vertices []Point) *Outline {
	open := outlineOf(vertices)
	closing := outlineOf([]Point{vertices[len(vertices)-1], vertices[0]})
	return &Outline{lo: open.lo, hi: open.hi, halves: &[2]Outline{open, closing}}
}

func outlineOf(chain []Point) Outline {
	const fewSides = 16
	o := Outline{chain: chain, lo: chain[0], hi: chain[0]}
	for _, p := range chain {
		o.lo, o.hi = Point{min(o.lo[0], p[0]), min(o.lo[1], p[1])}, Point{max(o.hi[0], p[0]), max(o.hi[1], p[1])}
	}
	if middle := len(chain) / 2; len(chain) > fewSides+1 {
		o.halves = &[2]Outline{outlineOf(chain[:middle+1]), outlineOf(chain[middle:])}
	}
	return o
}

// isNear reports whether the segment from a to b meets the bounds.
func (o *Outline) isNear(a, b Point) bool {
	for k := range a {
		if !(a[k] <= o.hi[k] && o.lo[k] <= b[k] || b[k] <= o.hi[k] && o.lo[k] <= a[k]) {
			return false
		}
	}
	// These corners are the farthest to each side of the segment's line.
	left, right := Point{o.lo[0], o.hi[1]}, Point{o.hi[0], o.lo[1]}
	if b[0] < a[0] {
		left[1], right[1] = right[1], left[1]
	}
	if b[1] < a[1] {
		left[0], right[0] = right[0], left[0]
	}
	return !(turn(a, b, left) < 0 || turn(a, b, right) > 0)
}

// anySide reports whether a test holds for any side near the segment from a to b.
func (o *Outline) anySide(a, b Point, test func(c, d Point) bool) bool {
	if !o.isNear(a, b) {
		return false
	}
	if o.halves != nil {
		return o.halves[0].anySide(a, b, test) || o.halves[1].anySide(a, b, test)
	}
	for i, c := range o.chain[1:] {
		if test(o.chain[i], c) {
			return true
		}
	}
	return false
}

// Contains reports whether a ray from p crosses the outline an odd number of times.
func (o *Outline) Contains(p Point) (inside bool) {
	if p[0] < o.lo[0] {
		return false
	}
	o.anySide(p, Point{max(o.hi[0], p[0]), p[1]}, func(c, d Point) bool {
		rises := d[1] > p[1]
		if (c[1] > p[1]) != rises && (turn(c, d, p) > 0) == rises {
			inside = !inside
		}
		return false
	})
	return inside
}

// Touches reports whether the segment from a to b has a point in common with the outline.
func (o *Outline) Touches(a, b Point) bool {
	return o.anySide(a, b, func(c, d Point) bool {
		for k := range a {
			if max(c[k], d[k]) < min(a[k], b[k]) || max(a[k], b[k]) < min(c[k], d[k]) {
				return false
			}
		}
		return turn(a, b, c)*turn(a, b, d) <= 0 && turn(c, d, a)*turn(c, d, b) <= 0
	})
}

var errNoArea = errors.New("the polygon has no area; use a box for a wall of no thickness")

// Check refuses a polygon that has no area, or that crosses itself.
func Check(vertices []Point) error {
	if len(vertices) <= MostCut {
		_, err := ConvexParts(vertices)
		return err
	}
	if err := checkSimple(vertices); err != nil || area(vertices) != 0 {
		return err
	}
	return errNoArea
}

func checkSimple(ring []Point) (err error) {
	o := NewOutline(ring)
	for i := 0; i < len(ring) && err == nil; i++ {
		_, a, b := corner(ring, i)
		o.anySide(a, b, func(c, d Point) bool {
			if turn(a, b, c)*turn(a, b, d) < 0 && turn(c, d, a)*turn(c, d, b) < 0 {
				err = fmt.Errorf("the side from %v to %v crosses the side from %v to %v; "+
					"list the vertices in order around the polygon", a, b, c, d)
			}
			return err != nil
		})
	}
	return err
}

// RoughParts is ConvexParts of a valid polygon or, if that has over MostCut vertices, of one with few that is like it.
func RoughParts(vertices []Point) [][]Point {
	const fewest = 32
	for count := fewest; len(vertices) > MostCut && count < len(vertices); count *= 2 {
		if parts, err := ConvexParts(simplified(vertices, count)); err == nil {
			return parts
		}
	}
	parts, _ := ConvexParts(vertices)
	return parts
}

// simplified keeps so many vertices, each time adding the one that spans the largest triangle with its kept neighbours.
func simplified(ring []Point, count int) (few []Point) {
	kept := []int{0, len(ring) / 2, len(ring)}
	for len(kept) <= count {
		best, place, largest := -1, 0, 0.0
		for k := 1; k < len(kept); k++ {
			from, to := ring[kept[k-1]], ring[kept[k]%len(ring)]
			for i := kept[k-1] + 1; i < kept[k]; i++ {
				if size := math.Abs(turn(from, ring[i], to)); size > largest {
					best, place, largest = i, k, size
				}
			}
		}
		if best < 0 {
			break
		}
		kept = slices.Insert(kept, place, best)
	}
	for _, i := range kept[:len(kept)-1] {
		few = append(few, ring[i])
	}
	return few
}
