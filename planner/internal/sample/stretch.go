package sample

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/support"
	"example.com/planner/trajectory"
)

// fewEpisodes is the number of runs below which long ones are recordings, and not attempts at a task.
const fewEpisodes = 20

// IsRecording reports whether a log is a few long recordings, to be cut into stretches of the
// given length. The pieces of a recording that outages have split count as one.
func IsRecording(runs *trajectory.Set, stretch int) bool {
	whole := 0
	for run := range runs.Len() {
		if !runs.IsCut(run) {
			whole++
		}
	}
	return whole < fewEpisodes && runs.Steps >= 2*stretch
}

// StretchFor returns a length of stretches for recordings that come with no horizon.
func StretchFor(recordings *trajectory.Set) int {
	const wanted, shortest, longest = 64, 16, 128
	return min(max(Transitions(recordings, recordings.Len())/wanted, shortest), longest)
}

// Stretches cuts recordings into consecutive runs of the given length. Each fold is a block of time.
func Stretches(recordings Runs, steps int, seed uint64) Runs {
	var origins []support.Moment
	for _, run := range recordings.InLoggedOrder() {
		for t := 0; t < recordings.Length(run); t += steps {
			origins = append(origins, support.Moment{Run: run, Step: t})
		}
	}
	order := rng.New(seed, "order").Perm(len(origins))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(a*Folds/len(order), b*Folds/len(order)) })

	set := trajectory.NewSet(recordings.StateNames, recordings.ControlNames, len(order), steps)
	set.AddExogenous(recordings.ExogenousNames)
	set.Order, set.Cut = make([]float64, len(order)), make([]bool, len(order))
	out := Runs{Set: set, Recordings: recordings.Set, Keys: make([]uint64, len(order))}
	for i, place := range order {
		out.Origins = append(out.Origins, origins[place])
		out.Keys[i] = keyInFold(place*Folds/len(order), i)
		set.IDs[i], set.Order[i], set.Cut[i] = trajectory.IntID(int64(place)), float64(place), true
		if recordings.Groups != nil {
			set.Groups = append(set.Groups, recordings.Groups[origins[place].Run])
		}
		CopyStretch(set, i, recordings.Set, origins[place])
	}
	return out
}

// ByOrigin returns the stretch that starts at each moment of the recordings.
func (r Runs) ByOrigin() map[support.Moment]int {
	stretches := make(map[support.Moment]int, len(r.Origins))
	for run, origin := range r.Origins {
		stretches[origin] = run
	}
	return stretches
}

// Named returns the runs as a user knows them: a stretch is named by its place in its recording.
func (r Runs) Named() *trajectory.Set {
	if r.Recordings == nil {
		return r.Set
	}
	named := *r.Set
	named.IDs = make([]trajectory.ID, r.Len())
	for run, origin := range r.Origins {
		named.IDs[run] = trajectory.TextID(fmt.Sprintf("run %s from step %d", r.Recordings.IDs[origin.Run], origin.Step))
	}
	return &named
}

// keyInFold returns a key that falls in the given fold, and rises with the index.
func keyInFold(fold, index int) uint64 {
	width, _ := bits.Div64(0, math.MaxUint64, Folds)
	return uint64(fold)*(width+1) + uint64(index)
}

// CopyStretch fills one run of a set from the steps of another set that follow a moment.
func CopyStretch(to *trajectory.Set, run int, from *trajectory.Set, at support.Moment) {
	length := min(to.Steps, from.Length(at.Run)-at.Step)
	for t := range length + 1 {
		for k := range to.StateNames {
			to.State(t, k)[run] = from.State(at.Step+t, k)[at.Run]
		}
		for k := range to.ExogenousNames {
			to.Exogenous(t, k)[run] = from.Exogenous(at.Step+t, k)[at.Run]
		}
		for k := 0; k < len(to.ControlNames) && t < length; k++ {
			to.Control(t, k)[run] = from.Control(at.Step+t, k)[at.Run]
		}
	}
	if length < to.Steps {
		to.End(run, length)
	}
}

// InLoggedOrder returns the runs in the order in which they were logged.
func (r Runs) InLoggedOrder() []int {
	order := Indices(r.Len())
	if r.Order != nil {
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(r.Order[a], r.Order[b]) })
	}
	return order
}

// Transitions returns the number of logged steps in the first n runs.
func Transitions(runs *trajectory.Set, n int) (total int) {
	for run := range n {
		total += runs.Length(run)
	}
	return total
}
