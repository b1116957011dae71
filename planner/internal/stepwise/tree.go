package stepwise

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"example.com/planner/internal/simd"
)

const (
	cutCount = 127
	// leafSteps is the fewest transitions, of the half that shapes a tree, that a leaf may hold.
	leafSteps = 24
)

// tree parts the inputs into boxes, and holds the noise that was logged in each.
type tree []fork

// fork sends z to Left if z[Input] < Cut, and otherwise to the fork after Left. A leaf has Left 0.
type fork struct {
	input, left int
	cut         float64
	noise       []float64 // of a leaf, sorted
}

// leaf returns the noise in the box that holds the i-th values of the inputs.
func (t tree) leaf(z [][]float64, i int) *[]float64 {
	f := &t[0]
	for f.left > 0 {
		f = &t[f.left+btoi(z[f.input][i] >= f.cut)]
	}
	return &f.noise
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
			cuts[c] = some[(c+1)*len(some)/(cutCount+1)] - 1e-7 // clear of the value, whatever its rounding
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

// grow splits the given transitions until the leaves are small. It does not ask for significance: a check
// on a smooth fit must err toward noise, not bias.
func (g grid) grow(members []int32, all []traits, inputs []int, draw *rand.Rand) tree {
	t, pending := tree{{}}, [][]int32{members}
	for at := 0; at < len(t); at++ {
		members = pending[at]
		input, bin := g.bestSplit(members, all, inputs, draw)
		if input < 0 {
			continue
		}
		below := 0
		for j, i := range members {
			if int(g.bins[input][i]) <= bin {
				members[below], members[j] = i, members[below]
				below++
			}
		}
		t[at] = fork{input: input, left: len(t), cut: g.cuts[input][bin]}
		t, pending = append(t, fork{}, fork{}), append(pending, members[:below], members[below:])
	}
	return t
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
		for _, i := range members {
			histogram[g.bins[j][i]&cutCount].add(&all[i])
		}
		for b := range histogram {
			whole.add(&histogram[b])
		}
		for b := range cutCount {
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
