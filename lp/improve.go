package lp

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// blocks is how many ranges of columns each offer their best one in a round.
	blocks = 24
	// relativeGap is the duality gap accepted, as a share of the cost above the cheapest column's.
	relativeGap = 1e-10
	// gapRounding is the gap that rounding alone leaves, as a share of the terms that cancel in it.
	gapRounding = 1e-13
	// After baseRounds, and roundsPerRow for each row, an answer counts as unverified.
	baseRounds   = 100
	roundsPerRow = 20
)

var errUnverified = errors.New("CLP's answer to the linear program could not be verified; " +
	"look for rows whose entries span very many orders of magnitude")

// improve goes from a feasible mixture to the cheapest by column generation.
// Each round hands CLP the reduced costs in units of the remaining duality gap,
// so CLP's fixed tolerances never hide a difference between costs, however
// small or widely spread they are.
func (p Problem) improve(ctx context.Context, s Solution) (Solution, error) {
	least := floats.Min(p.Cost)
	active := slices.Clone(s.Columns)
	s.Duals = make([]float64, len(p.Rows))
	for range baseRounds + roundsPerRow*len(p.Rows) {
		if err := ctx.Err(); err != nil {
			return s, err
		}
		offers, bound := p.price(least, s.Duals)
		cost, noise := 0.0, 0.0
		for e, j := range s.Columns {
			cost += s.Weights[e] * (p.Cost[j] - least)
		}
		for i, dual := range s.Duals {
			_, size := p.excess(s, i)
			noise += dual * size
		}
		gap := cost - bound
		if gap <= relativeGap*cost+gapRounding*noise {
			return s, nil
		}
		active = append(active, offers...)
		slices.Sort(active)
		active = slices.Compact(active)
		reduced := make([]float64, len(active))
		for e, j := range active {
			p.priced(reduced[e:e+1], j, least, s.Duals)
		}
		floats.AddConst(-bound, reduced)
		unit := max(gap, relativeGap*cost, leastUnit)
		for _, j := range s.Columns { // a column in use must not have its cost capped
			unit = max(unit, reduced[slices.Index(active, j)]/maxCost)
		}
		var err error
		if s, err = p.restricted(ctx, active, reduced, s.Duals, unit); err != nil {
			return s, err
		}
	}
	return s, errUnverified
}

// price returns the best column of each block under the duals, and the lowest
// priced cost of all, which bounds the optimum (less least) from below.
func (p Problem) price(least float64, duals []float64) (offers []int, bound float64) {
	var scratch [1024]float64
	n := len(p.Cost)
	size := (n + blocks - 1) / blocks
	bound = math.Inf(1)
	for first := 0; first < n; first += size {
		best, bestValue := first, math.Inf(1)
		for lo, end := first, min(first+size, n); lo < end; lo += len(scratch) {
			values := scratch[:min(len(scratch), end-lo)]
			p.priced(values, lo, least, duals)
			for e, v := range values {
				if v < bestValue {
					best, bestValue = lo+e, v
				}
			}
		}
		offers = append(offers, best)
		bound = min(bound, bestValue)
	}
	return offers, bound
}

// priced sets dst to c − least + dualsᵀ(A − b) for the columns from first on.
func (p Problem) priced(dst []float64, first int, least float64, duals []float64) {
	for e, c := range p.Cost[first:][:len(dst)] {
		dst[e] = c - least
	}
	for i, dual := range duals {
		if dual == 0 {
			continue
		}
		limit := p.Limits[i]
		for e, a := range p.Rows[i][first:][:len(dst)] {
			dst[e] += dual * (a - limit)
		}
	}
}
