package admm

import (
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
)

// Consensus is the bookkeeping of general-form consensus ADMM (Boyd et al., 2011, section 7.2), which
// minimises Σ fᵢ(yᵢ) where each agent's yᵢ is a copy of some blocks of one global z. In each round every agent sets
//
//	yᵢ ← argmin fᵢ(y) + (ρ/2)|y - Target(i)|²
//
// by any means and in parallel, and then one goroutine calls Agree. Agent i has a block i of its own.
type Consensus struct {
	size   int
	holds  [][]int
	z      []float64
	copies []int       // of each block
	y      [][]float64 // for each agent, its blocks one after another
	duals  [][]float64 // in the same order, divided by ρ
}

// NewConsensus returns a consensus on a block of the given size for each agent.
func NewConsensus(agents, size int) *Consensus {
	return &Consensus{
		size: size, z: make([]float64, agents*size), copies: make([]int, agents),
		y: make([][]float64, agents), duals: make([][]float64, agents),
	}
}

// Block returns a view of a block of z.
func (c *Consensus) Block(j int) []float64 { return c.z[j*c.size:][:c.size] }

// Begin gives each agent copies of the blocks that it holds, and clears the duals.
// Every block must be held by some agent.
func (c *Consensus) Begin(holds [][]int) {
	c.holds = holds
	clear(c.copies)
	for i, blocks := range holds {
		c.y[i] = c.y[i][:0]
		for _, j := range blocks {
			c.y[i] = append(c.y[i], c.Block(j)...)
			c.copies[j]++
		}
		c.duals[i] = slices.Grow(c.duals[i][:0], len(c.y[i]))[:len(c.y[i])]
		clear(c.duals[i])
	}
}

// Copy returns a view of an agent's copy of the k-th block that it holds.
func (c *Consensus) Copy(agent, k int) []float64 { return c.y[agent][k*c.size:][:c.size] }

func (c *Consensus) dual(agent, k int) []float64 { return c.duals[agent][k*c.size:][:c.size] }

// Target sets dst to z - λ/ρ, for the k-th block that an agent holds.
func (c *Consensus) Target(dst []float64, agent, k int) {
	simd.Sub(dst[:c.size], c.Block(c.holds[agent][k]), c.dual(agent, k))
}

// Agree moves z to the mean of its copies and updates the duals. It returns the primal residual, max |y - z|.
func (c *Consensus) Agree() (residual float64) {
	clear(c.z)
	for i, blocks := range c.holds {
		for k, j := range blocks { // the duals of a block sum to 0, so they drop out of the mean
			simd.Axpy(c.Block(j), 1/float64(c.copies[j]), c.Copy(i, k))
		}
	}
	for i, blocks := range c.holds {
		for k, j := range blocks {
			y, dual := c.Copy(i, k), c.dual(i, k)
			for e, z := range c.Block(j) {
				dual[e] += y[e] - z
				if gap := math.Abs(y[e] - z); gap > residual {
					residual = gap
				}
			}
		}
	}
	return residual
}
