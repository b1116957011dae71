package refine

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
)

// tether holds the neighbourhood of each step of one path, and so judges similar paths quickly.
type tether struct {
	*cloud
	steps []neighbourhood
}

type neighbourhood struct {
	// nearest is the point with the most similar states and controls.
	nearest int
	centre  []float64
	// whitener is U⁻¹ over the edge, for the covariance UᵀU.
	whitener mat.TriDense
}

func (c *cloud) tie(path, plan []float64) tether {
	t := tether{c, make([]neighbourhood, len(plan)/c.controls)}
	point, distances := make([]float64, len(c.ranges)), make([]float64, len(c.points[0]))
	for step := range t.steps {
		c.point(point, path, plan, step)
		clear(distances)
		nearest := 0
		for k, v := range point {
			if k == len(point)-c.controls {
				least, _ := simd.MinMax(distances)
				nearest = max(slices.Index(distances, least), 0)
			}
			c.ranges[k].AddDistances(distances, c.points[k], v)
		}
		t.steps[step] = c.describe(about(distances, max(int(neighbourShare*float64(len(distances))), 6*len(point))), point)
		t.steps[step].nearest = nearest
	}
	return t
}

// about returns the indices of about the n least distances. Its cut-off comes from a sample of them.
func about(distances []float64, n int) (nearest []int) {
	stride := max(n/16, 1) | 1
	var some []float64
	for i := 0; i < len(distances); i += stride {
		some = append(some, distances[i])
	}
	slices.Sort(some)
	cutoff := some[min(n/stride, len(some)-1)]
	for i, distance := range distances {
		if !(distance > cutoff) {
			nearest = append(nearest, i)
		}
	}
	return nearest
}

// describe returns the mean and the shape of the listed points, which lie around origin.
func (c *cloud) describe(list []int, origin []float64) neighbourhood {
	size, n := len(origin), float64(len(list))
	gaps, covariance, near := make([][]float64, size), mat.NewSymDense(size, nil), neighbourhood{centre: make([]float64, size)}
	offset := mat.NewVecDense(size, nil)
	for k := range gaps {
		gaps[k] = make([]float64, len(list))
		for i, point := range list {
			gaps[k][i] = c.gap(k, c.points[k][point], origin[k])
		}
		mean := simd.Sum(gaps[k]) / n
		simd.Affine(gaps[k], gaps[k], 1, -mean)
		offset.SetVec(k, -mean)
		near.centre[k] = origin[k] + mean*c.ranges[k].Deviation
		for j := range k + 1 {
			covariance.SetSym(j, k, simd.Dot(gaps[j], gaps[k])/n)
		}
		covariance.SetSym(k, k, covariance.At(k, k)+leastThickness*leastThickness)
	}
	var factor mat.Cholesky
	if !factor.Factorize(covariance) { // only for a path that is not finite
		return near
	}
	_ = near.whitener.InverseTri(factor.RawU()) // the thickness keeps it well conditioned
	near.whitener.ScaleTri(1/edge(&factor, gaps, offset), &near.whitener)
	return near
}

// edge returns how far the points extend towards an offset from their mean, in their deviations along that line.
func edge(covariance *mat.Cholesky, gaps [][]float64, offset *mat.VecDense) float64 {
	var normal mat.VecDense
	_ = covariance.SolveVecTo(&normal, offset)
	length, heights := math.Sqrt(mat.Dot(&normal, offset)), make([]float64, len(gaps[0]))
	if !(length > 0) {
		return 1
	}
	for k, gap := range gaps {
		simd.Axpy(heights, normal.AtVec(k)/length, gap)
	}
	heights = slices.DeleteFunc(heights, func(h float64) bool { return h < 1 })
	slices.Sort(heights)
	if at := len(heights) - 1 - int(beyondShare*float64(len(gaps[0]))); at >= 0 {
		return heights[at]
	}
	return 1
}

// whitened returns each step's offset from the centre of its neighbourhood, in coordinates where that is a unit ball.
func (t tether) whitened(path, plan []float64) []float64 {
	size := len(t.ranges)
	point, offsets := make([]float64, size), make([]float64, size*len(t.steps))
	for step := range t.steps {
		near, offset := &t.steps[step], offsets[step*size:][:size]
		if near.whitener.IsEmpty() {
			simd.Fill(offset, math.NaN())
			continue
		}
		t.point(point, path, plan, step)
		rows := near.whitener.RawTriangular().Data
		for k, v := range point {
			simd.Axpy(offset[k:], t.gap(k, v, near.centre[k]), rows[k*size+k:])
		}
	}
	return offsets
}

func (t tether) remoteness(path, plan []float64) (remoteness []float64) {
	for offset := range slices.Chunk(t.whitened(path, plan), len(t.ranges)) {
		remoteness = append(remoteness, math.Sqrt(simd.Dot(offset, offset)))
	}
	return remoteness
}

// strain is the root mean square, over the steps, of how far a path goes beyond the radius, or reach times the limits, as a share of those.
func (t tether) strain(path, plan []float64, reach float64) float64 {
	squares, point := 0.0, make([]float64, len(t.ranges))
	for step, remoteness := range t.remoteness(path, plan) {
		t.point(point, path, plan, step)
		distance := 0.0
		for k, v := range point[:len(point)-t.controls] {
			gap := t.gap(k, v, t.points[k][t.steps[step].nearest])
			distance += gap * gap
		}
		excess := max(remoteness/(reach*t.limits[step]), math.Sqrt(distance)/t.radius, 1) - 1
		squares += excess * excess
	}
	return math.Sqrt(squares / float64(len(t.steps)))
}
