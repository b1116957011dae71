package dp

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/replay"
)

// luck returns records for the whole horizon. Lane i has the hidden parameters of run i, counting
// round, and begins with its noise; where a run ends, the lane goes on from a random step of any run.
func (w *world) luck(lanes int, purpose string, index int) *replay.Records {
	return w.stretch(w.records, lanes, purpose, index)
}

// stretch is luck for other records of the first runs.
func (w *world) stretch(from *replay.Records, lanes int, purpose string, index int) *replay.Records {
	steps, d := w.problem.Horizon, len(w.problem.States)
	out := &replay.Records{Runs: lanes, Steps: steps, Hidden: make([]float64, len(from.Hidden)/from.Runs*lanes), Noise: make([]float64, steps*d*lanes)}
	recorded := sort.Search(len(w.everyStep), func(i int) bool { return w.everyStep[i].run >= from.Runs })
	r, all := rng.New(w.seed, purpose, index), w.everyStep[:recorded]
	for lane := range lanes {
		at := moment{run: (lane + index*lanes) % from.Runs}
		for h := range len(from.Hidden) / from.Runs {
			out.Hidden[h*lanes+lane] = from.Hidden[h*from.Runs+at.run]
		}
		if lane >= from.Runs {
			at.step = r.IntN(w.runs.Length(at.run) + 1)
		}
		for t := range steps {
			if at.step == w.runs.Length(at.run) {
				at = all[r.IntN(len(all))]
			}
			for k := range d {
				out.Noise[(t*d+k)*lanes+lane] = from.Noise[(at.step*d+k)*from.Runs+at.run]
			}
			at.step++
		}
	}
	return out
}

// drawLuck takes the luck of random logged steps. Each state's draws are centred
// and scaled back to their variance, which removes the first-order noise from Q.
func (r *recursion) drawLuck(w *workspace, states, draws int, random *rand.Rand) *replay.Records {
	from, d, lanes := r.records, len(r.problem.States), states*draws
	hidden := len(from.Hidden) / from.Runs
	values := w.doubles.take((hidden + d) * lanes)
	for lane := range lanes {
		at := r.everyStep[random.IntN(len(r.everyStep))]
		for h := range hidden {
			values[h*lanes+lane] = from.Hidden[h*from.Runs+at.run]
		}
		for k := range d {
			values[(hidden+k)*lanes+lane] = from.Noise[(at.step*d+k)*from.Runs+at.run]
		}
	}
	for own := range slices.Chunk(values, draws) {
		floats.AddConst(-floats.Sum(own)/float64(draws), own)
		floats.Scale(math.Sqrt(float64(draws)/float64(draws-1)), own)
	}
	return &replay.Records{Runs: lanes, Steps: 1, Hidden: values[:hidden*lanes], Noise: values[hidden*lanes:]}
}
