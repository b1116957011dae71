package planner

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/par"
	"example.com/planner/planner/internal/support"
)

// setBands sets a run's median and band from the paths of n replays, indexed [step][state][replay].
func (p *Prediction) setBands(run int, paths []float64, n int, states []support.Summary) {
	// Of n replays, the k-th from either end leave out 2k/(n+1) of what happens.
	outer := max(int(math.Round((1-BandLevel)/2*float64(n+1))), 1)
	const block = 256 // steps of states, which are sorted side by side
	par.Split((len(paths)/n+block-1)/block, block*n, func(part int) {
		first := part * block
		ranked := mat.NewDense(n, min(block, len(paths)/n-first), nil)
		_, columns := ranked.Dims()
		for column := range columns {
			values, state := paths[(first+column)*n:][:n], states[(first+column)%len(states)]
			for i := 0; i < n && state.Wraps; i++ {
				values[i] = values[0] + support.Offset(values[i], values[0], state.Period)
			}
			ranked.SetCol(column, values)
		}
		sortColumns(ranked)
		for column := range columns {
			t, k := p.Warmup+(first+column)/len(states), (first+column)%len(states)
			p.Median.State(t, k)[run] = (ranked.At(n/2-1, column) + ranked.At(n/2, column)) / 2
			p.Low.State(t, k)[run], p.High.State(t, k)[run] = ranked.At(outer-1, column), ranked.At(n-outer, column)
		}
	})
}

// sortColumns sorts every column at once, by Batcher's odd-even merges: their comparisons do not depend on the values.
func sortColumns(m *mat.Dense) {
	n, columns := m.Dims()
	lesser := make([]float64, columns)
	order := func(a, b []float64) {
		simd.Min(lesser, a, b)
		simd.Max(b, a, b)
		copy(a, lesser)
	}
	for sorted := 1; sorted < n; sorted *= 2 {
		for gap := sorted; gap > 0; gap /= 2 {
			for i := gap % sorted; i+gap < n; i++ {
				leads := (i-gap%sorted)/gap%2 == 0
				if sameMerge := i/(2*sorted) == (i+gap)/(2*sorted); leads && sameMerge {
					order(m.RawRowView(i), m.RawRowView(i+gap))
				}
			}
		}
	}
}
