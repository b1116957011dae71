package dataset

import (
	"math"
	"slices"

	"example.com/planner/trajectory"
)

// lanes is one variable of a set: its value at step t of a run is data[t·stride + run].
type lanes struct {
	data          []float64
	stride, steps int
	// unused is 1 for a control beside states, whose last row is not part of the run.
	unused int
}

// lanesOf returns a state, or counting on from the states a control.
func lanesOf(set *trajectory.Set, variable int) lanes {
	runs, states := set.Len(), len(set.StateNames)
	if variable < states {
		return lanes{set.X[variable*runs:], states * runs, set.Steps + 1, 0}
	}
	return lanes{set.U[(variable-states)*runs:], len(set.ControlNames) * runs, set.Steps, min(states, 1)}
}

// tileRuns is how many runs' rows stay in the first-level cache while their lanes are written.
const tileRuns = 128

// fill copies a column's rows, from row first on, to the runs that start at starts. A run
// that ends early is padded with NaN. It reports whether all values taken are finite.
func (l lanes) fill(values []float64, first int, starts []int) (finite bool) {
	end := first + len(values)
	run, _ := slices.BinarySearch(starts, first+1)
	var marks uint64
	for run--; starts[run] < end; {
		length, n := starts[run+1]-starts[run], 0
		if starts[run] >= first && length-l.unused >= l.steps {
			for n < tileRuns && run+n+1 < len(starts) && starts[run+n+1] <= end && starts[run+n+1]-starts[run+n] == length {
				n++
			}
		}
		if n > 0 {
			for t := range l.steps {
				marks |= strided(l.data[t*l.stride+run:][:n], values[starts[run]-first+t:], length)
			}
			run += n
			continue
		}
		taken := min(length-l.unused, l.steps)
		for t := max(first-starts[run], 0); t < min(end-starts[run], taken); t++ {
			marks |= strided(l.data[t*l.stride+run:][:1], values[starts[run]-first+t:], 0)
		}
		for t := taken; t < l.steps && starts[run] >= first; t++ {
			l.data[t*l.stride+run] = math.NaN()
		}
		run++
	}
	return marks>>63 == 0
}

// strided sets dst[i] = values[i·stride]. The result's top bit marks a value that is not finite: only a full exponent carries into it.
// Inlined, its loop spills registers and takes twice as long.
//
//go:noinline
func strided(dst, values []float64, stride int) (marks uint64) {
	const exponent = 0x7ff << 52
	at := 0
	for i := range dst {
		v := values[at]
		dst[i] = v
		marks |= math.Float64bits(v)&exponent + 1<<52
		at += stride
	}
	return marks
}

// rows is the inverse of fill, for the runs from first on.
func (l lanes) rows(dst []float64, first int, starts []int) []float64 {
	for run := range len(starts) - 1 {
		own := dst[starts[run]:starts[run+1]]
		for t := range own[:len(own)-l.unused] {
			own[t] = l.data[t*l.stride+first+run]
		}
		if l.unused > 0 {
			own[len(own)-1] = math.NaN()
		}
	}
	return dst
}
