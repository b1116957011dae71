// Package polygon cuts a simple polygon into convex parts, which can be tested by half-planes,
// or indexes its sides.
package polygon

import (
	"errors"
	"slices"
)

// Point is a vertex {x, y}.
type Point = [2]float64

// ConvexParts returns convex polygons, counter-clockwise, whose union is the given
// polygon: ears are clipped, and neighbours merged while they stay convex (Hertel
// and Mehlhorn, 1983). It takes O(n²) time.
func ConvexParts(vertices []Point) ([][]Point, error) {
	if err := checkSimple(vertices); err != nil {
		return nil, err
	}
	ring := withoutFlatCorners(slices.Clone(vertices))
	if len(ring) < 3 {
		return nil, errNoArea
	}
	if area(ring) < 0 {
		slices.Reverse(ring)
	}
	if isConvex(ring) {
		return [][]Point{ring}, nil
	}
	triangles, err := clipEars(ring)
	return merge(triangles), err
}

// turn is positive if a, b, c turn left.
func turn(a, b, c Point) float64 {
	return float64((b[0]-a[0])*(c[1]-a[1])) - float64((b[1]-a[1])*(c[0]-a[0]))
}

func corner(ring []Point, i int) (a, b, c Point) {
	n := len(ring)
	return ring[(i+n-1)%n], ring[i], ring[(i+1)%n]
}

func area(ring []Point) (twice float64) {
	for i := 2; i < len(ring); i++ {
		twice += turn(ring[0], ring[i-1], ring[i])
	}
	return twice
}

func isConvex(ring []Point) bool {
	for i := range ring {
		if turn(corner(ring, i)) < 0 {
			return false
		}
	}
	return true
}

// withoutFlatCorners drops repeated vertices, and those in line with their neighbours.
func withoutFlatCorners(ring []Point) []Point {
	for before := 0; before != len(ring); {
		before = len(ring)
		for i := len(ring) - 1; i >= 0; i-- {
			if turn(corner(ring, i)) == 0 {
				ring = slices.Delete(ring, i, i+1)
			}
		}
	}
	return ring
}

func clipEars(ring []Point) ([][]Point, error) {
	var triangles [][]Point
	for i, misses := 0, 0; len(ring) >= 3; i++ {
		i %= len(ring)
		a, b, c := corner(ring, i)
		blocks := func(p Point) bool {
			return p != a && p != b && p != c && turn(a, b, p) >= 0 && turn(b, c, p) >= 0 && turn(c, a, p) >= 0
		}
		if turn(a, b, c) > 0 && !slices.ContainsFunc(ring, blocks) {
			triangles = append(triangles, []Point{a, b, c})
			ring, misses = withoutFlatCorners(slices.Delete(ring, i, i+1)), 0
		} else if misses++; misses > len(ring) {
			return nil, errors.New("the polygon overlaps itself; list the vertices in order around it, or split it in two")
		}
	}
	return triangles, nil
}

// merge joins each triangle with the earlier parts that share a side with it.
func merge(triangles [][]Point) [][]Point {
	parts := make([][]Point, len(triangles))
	owner := map[[2]Point]int{}
	for i, triangle := range triangles {
		parts[i] = triangle
		for k := range triangle {
			_, a, b := corner(triangle, k)
			if j, shared := owner[[2]Point{b, a}]; shared {
				if joined := join(parts[i], parts[j], a, b); isConvex(joined) {
					parts[i], parts[j] = joined, nil
				}
			}
		}
		for k := range parts[i] {
			_, a, b := corner(parts[i], k)
			owner[[2]Point{a, b}] = i
		}
	}
	parts = slices.DeleteFunc(parts, func(part []Point) bool { return part == nil })
	for i := range parts {
		parts[i] = withoutFlatCorners(parts[i])
	}
	return parts
}

// join returns the union of first, which has the side a→b, and second, which has b→a.
func join(first, second []Point, a, b Point) []Point {
	open := func(ring []Point, from Point) []Point {
		i := slices.Index(ring, from)
		return slices.Concat(ring[i:], ring[:i])[:len(ring)-1]
	}
	return slices.Concat(open(first, b), open(second, a))
}
