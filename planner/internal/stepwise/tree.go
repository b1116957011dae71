package stepwise

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"example.com/planner/internal/engine/simd"
)

const (
	cutCount = 127
	// leafSteps is the fewest transitions, of the half that shapes a tree, that a leaf may hold.
	leafSteps = 24
)

// tree parts the inputs into boxes, and holds the noise that was logged in each.
type tree struct {
	forks []fork
	// noise is sorted within each leaf, whose share is noise[leaves[fork].lo:leaves[fork].hi].
	noise  []float32
	leaves []span
}

// fork sends z to next if z[input] ≤ cut, and otherwise to the fork after that. A leaf sends everything to itself.
type fork struct {
	cut         float64
	input, next int32
}

// resample replaces each rank, given as a tree's number plus a share in (0, 1), by the noise of that rank in the
// box that holds z. Lanes descend in step, so that the processor overlaps their loads and has no branch to guess.
func resample(forest []tree, dst, ranks []float64, z [][]float64) {
	const together = 16
	for lo := 0; lo < len(ranks); lo += together {
		some := ranks[lo:min(lo+together, len(ranks))]
		var at [together]int32
		for moved := int32(1); moved != 0; {
			moved = 0
			for i, rank := range some {
				f := forest[int(rank)].forks[at[i]]
				next := f.next + int32(btoi(z[f.input][lo+i] > f.cut))
				moved, at[i] = moved|(next^at[i]), next
			}
		}
		for i, rank := range some {
			t := &forest[int(rank)]
			leaf := t.leaves[at[i]]
			dst[lo+i] = float64(t.noise[leaf.lo+int((rank-math.Floor(rank))*float64(leaf.hi-leaf.lo))])
		}
	}
}

// grid holds transitions with each input rounded to one of its quantiles.
type grid struct {
	cuts [][]float64
	bins [][]uint8
}

func newGrid(z [][]float64, present []int32) grid {
	var g grid
	for _, values := range z {
		some := make([]float64, min(len(present), 8*cutCount))
		for i := range some {
			some[i] = values[present[i*len(present)/len(some)]]
		}
		slices.Sort(some)
		cuts := make([]float64, cutCount)
		for c := range cuts {
			cuts[c] = some[(c+1)*len(some)/(cutCount+1)] + 1e-7 // clear of the value, whatever its rounding
		}
		bins := make([]uint8, len(values))
		for _, i := range present {
			bins[i] = uint8(sort.SearchFloat64s(cuts, values[i]))
		}
		g.cuts, g.bins = append(g.cuts, cuts), append(g.bins, bins)
	}
	return g
}

// traits are what a split tries to tell apart: the noise's centre, its size and its two tails; and, last, a count.
type traits [5]float32

func (t *traits) add(other *traits) {
	t[0], t[1], t[2], t[3], t[4] = t[0]+other[0], t[1]+other[1], t[2]+other[2], t[3]+other[3], t[4]+other[4]
}

// traitsOf returns the traits of each transition, standardised.
func traitsOf(noise []float64, present []int32) []traits {
	all, column := make([]traits, len(noise)), make([]float64, len(present))
	for j, trait := range []func(e float64) float64{
		func(e float64) float64 { return min(max(e, -4), 4) },
		func(e float64) float64 { return math.Sqrt(math.Abs(e)) },
		func(e float64) float64 { return min(max(e-1.5, 0), 3) },
		func(e float64) float64 { return min(max(-e-1.5, 0), 3) },
	} {
		for at, i := range present {
			column[at] = trait(noise[i])
		}
		simd.Affine(column, column, 1, -sum(column)/float64(len(column)))
		scale := 1 / math.Sqrt(sumSquares(column)/float64(len(column))+1e-6)
		for at, i := range present {
			all[i][j], all[i][4] = float32(column[at]*scale), 1
		}
	}
	return all
}

// grow splits the transitions in shaping until the leaves are small. It does not ask for significance: a check on a
// smooth fit must err toward noise, not bias. It also deals all transitions into the leaves, keeping their order.
func (g grid) grow(shaping, all []int32, described []traits, inputs []int, draw *rand.Rand) tree {
	t, pending := tree{leaves: []span{{0, len(all)}}}, [][]int32{shaping}
	scratch := make([]int32, len(all))
	for at := 0; at < len(pending); at++ {
		input, bin := g.bestSplit(pending[at], described, inputs, draw)
		if input < 0 {
			t.forks = append(t.forks, fork{cut: math.Inf(1), next: int32(at)})
			continue
		}
		t.forks = append(t.forks, fork{g.cuts[input][bin], int32(input), int32(len(pending))})
		below := partition(pending[at], scratch, g.bins[input], bin)
		pending = append(pending, pending[at][:below], pending[at][below:])
		whole := t.leaves[at]
		middle := whole.lo + partition(all[whole.lo:whole.hi], scratch, g.bins[input], bin)
		t.leaves = append(t.leaves, span{whole.lo, middle}, span{middle, whole.hi})
		t.leaves[at] = span{}
	}
	return t
}

// partition moves the members whose bin is at most last to the front, in order, and returns their number.
func partition(members, scratch []int32, bins []uint8, last int) int {
	below := 0
	for j, i := range members {
		members[below], scratch[j-below] = i, i
		below += btoi(int(bins[i]) <= last)
	}
	copy(members[below:], scratch)
	return below
}

// bestSplit returns the input and the last bin of the left side, among a few inputs drawn at random, or −1.
func (g grid) bestSplit(members []int32, all []traits, inputs []int, draw *rand.Rand) (input, bin int) {
	const tried = 3
	input, best := -1, float32(0)
	if len(members) < 2*leafSteps {
		return input, 0
	}
	for range tried {
		j := inputs[draw.IntN(len(inputs))]
		var histogram [cutCount + 1]traits
		var whole, left traits
		bins, lowest, highest := g.bins[j], cutCount, 0
		for _, i := range members {
			b := int(bins[i] & cutCount)
			histogram[b].add(&all[i])
			lowest, highest = min(lowest, b), max(highest, b)
		}
		for b := lowest; b <= highest; b++ {
			whole.add(&histogram[b])
		}
		for b := lowest; b < highest; b++ {
			if left.add(&histogram[b]); histogram[b][4] == 0 || left[4] < leafSteps || whole[4]-left[4] < leafSteps {
				continue
			}
			share, gain := left[4]/whole[4], float32(0)
			for trait := range 4 {
				excess := left[trait] - share*whole[trait]
				gain += excess * excess
			}
			if gain /= left[4] * (1 - share); gain > best {
				best, input, bin = gain, j, b
			}
		}
	}
	return input, bin
}
