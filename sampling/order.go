package sampling

import (
	"math"

	"example.com/planner/internal/engine/simd"
)

// eliteCount returns how many of n values make up a fraction, at least 1.
// The tolerance keeps 0.07 × 100 from rounding up to 8.
func eliteCount(fraction float64, n int) int {
	return max(1, int(math.Ceil(fraction*float64(n)-1e-9)))
}

// smallest returns the k-th smallest of values, counting from 1. It overwrites scratch, which may be values itself.
func smallest(scratch, values []float64, k int) float64 {
	v := shortlist(scratch, values, k)
	for k--; len(v) > 1; {
		a, b, c := v[0], v[len(v)/2], v[len(v)-1]
		pivot := max(min(a, b), min(max(a, b), c))
		below := partition(v, pivot)
		if k < below {
			v = v[:below]
			continue
		}
		if below == 0 { // the pivot is the minimum: split off its copies instead
			below = partition(v, math.Nextafter(pivot, math.Inf(1)))
			if k < below || below == 0 {
				return pivot
			}
		}
		v, k = v[below:], k-below
	}
	return v[0]
}

// shortlist copies to scratch some of the values, among them the k smallest. Of many, it keeps
// only those under a bound that a sparse sample puts a little above the k-th.
func shortlist(scratch, values []float64, k int) []float64 {
	const sampled = 128
	stride := len(values) / sampled
	if stride >= 8 && 2*k < len(values) && &scratch[0] != &values[0] {
		sample := scratch[:sampled]
		for i := range sample {
			sample[i] = values[i*stride]
		}
		rank := float64(k) / float64(stride)
		bound := smallest(sample, sample, int(rank+2*math.Sqrt(rank))+2)
		if kept := simd.Below(scratch, values, bound); kept >= k {
			return scratch[:kept]
		}
	}
	return scratch[:copy(scratch, values)]
}

// partition moves the values below pivot to the front and counts them. It has no branch to mispredict.
func partition(v []float64, pivot float64) int {
	below := 0
	for i, x := range v {
		v[i], v[below] = v[below], x
		below += count(x < pivot)
	}
	return below
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// systematic fills picks with indices drawn in proportion to w, which sums to 1, by a comb shifted by offset in [0, 1).
func systematic(picks []int, w []float64, offset float64) {
	at, lastWeighted, reached := 0, 0, w[0]
	for i := range picks {
		tooth := (float64(i) + offset) / float64(len(picks))
		// Where the teeth are far apart, pass over whole blocks.
		for block := 128; len(w) > 2*block*len(picks) && at+block+1 < len(w); at += block {
			further := reached + simd.Sum(w[at+1:][:block])
			if further > tooth {
				break
			}
			reached = further
		}
		for reached <= tooth && at+1 < len(w) {
			at++
			reached += w[at]
			if w[at] > 0 {
				lastWeighted = at
			}
		}
		picks[i] = lastWeighted
	}
}
