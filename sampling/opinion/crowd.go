package opinion

import (
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
)

// Opinions are filed in bins, of which binsPerReach make one reach. A power of two keeps the edges exact.
const (
	binsPerReach = 32
	bins         = (2*Limit/reach+2)*binsPerReach + 2 // a reach to spare on both sides
)

var (
	floors   = slices.Repeat([]float64{-Limit}, Members)
	ceilings = slices.Repeat([]float64{Limit}, Members)
)

// crowd holds the opinions, and the scratch for a step.
type crowd struct {
	x, centres [Members]float64

	// In the order of the bins, sorted holds the opinions. Bin b has those from starts[b] up to
	// starts[b+1], and the opinions in the bins before it sum to sums[b].
	sorted [Members]float64
	bin    [Members]int
	starts [bins + 1]int
	sums   [bins + 1]float64
}

// step moves every member at once.
func (c *crowd) step(push, shocks []float64) {
	x := c.x[:]
	c.listen()
	simd.Scale(x, x, 1-susceptibility)
	simd.Axpy(x, susceptibility, c.centres[:])
	simd.Add(x, x, push)
	simd.Add(x, x, shocks)
	simd.Max(x, x, floors)
	simd.Min(x, x, ceilings)
}

// listen sets each centre to the mean opinion of the other members within reach, or
// to the member's own if there are none.
func (c *crowd) listen() {
	x := c.x[:]
	total := simd.Sum(x)
	switch lo, hi := simd.MinMax(x); {
	case math.IsNaN(total) || lo < -Limit || hi > Limit:
		simd.Fill(c.centres[:], math.NaN())
	case hi-lo <= reach:
		simd.Affine(c.centres[:], x, -1.0/(Members-1), total/(Members-1))
	default:
		c.file()
		for i, own := range x {
			c.centres[i] = c.centre(own, c.bin[i])
		}
	}
}

// file sorts the opinions into their bins, by counting.
func (c *crowd) file() {
	clear(c.starts[:])
	clear(c.sums[:])
	for i, x := range c.x {
		b := int((x + Limit + reach) * (binsPerReach / reach))
		c.bin[i] = b
		c.starts[b]++
		c.sums[b] += x
	}
	count, sum := 0, 0.0
	for b := range c.starts {
		count += c.starts[b]
		c.starts[b] = count // the bin's end, until it is filled from the back
		c.sums[b], sum = sum, sum+c.sums[b]
	}
	for i, b := range c.bin {
		c.starts[b]--
		c.sorted[c.starts[b]] = c.x[i]
	}
}

// centre counts whole the bins that are surely within reach, and looks into the two at the edges.
func (c *crowd) centre(own float64, bin int) float64 {
	lo, hi := bin-binsPerReach, bin+binsPerReach
	others, sum := c.starts[hi]-c.starts[lo+1]-1, c.sums[hi]-c.sums[lo+1]-own
	for _, x := range c.sorted[c.starts[lo]:c.starts[lo+1]] {
		if own-x <= reach {
			others, sum = others+1, sum+x
		}
	}
	for _, x := range c.sorted[c.starts[hi]:c.starts[hi+1]] {
		if x-own <= reach {
			others, sum = others+1, sum+x
		}
	}
	if others == 0 {
		return own
	}
	return sum / float64(others)
}
