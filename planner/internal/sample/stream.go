package sample

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"example.com/planner/internal/progress"
	"example.com/planner/internal/rng"
	"example.com/planner/internal/simd"
	"example.com/planner/trajectory"
)

// Capacity returns how many runs of a block's shape are held in memory.
func Capacity(block *trajectory.Set) int {
	const values, fewest, most = 12 << 20, 1024, 32768
	return min(max(values/((block.Steps+1)*(len(block.StateNames)+len(block.ControlNames))), fewest), most)
}

// Census counts the runs of a log.
type Census struct {
	// Logged counts all runs, and Distinct those that are not copies.
	Logged, Distinct int
}

// Gather reads a log once. It returns all its runs if they are within Capacity. Otherwise it
// returns that many distinct ones, chosen by their values so that the order of the file does not
// matter, and counts the distinct runs.
func Gather(ctx context.Context, source trajectory.Source) (*trajectory.Set, Census, error) {
	var (
		held   []*trajectory.Set
		count  int
		census Census
		copies = copyFilter{}
		bar    = uint64(math.MaxUint64) // only runs whose rank is below it can enter the sample
	)
	shrink := func(capacity int) {
		all := trajectory.Concat(held...)
		ranks := all.Fingerprints()
		for i := range ranks {
			ranks[i] = rng.Mix(ranks[i])
		}
		order := sortedBy(ranks, indices(len(ranks)))
		if order = order[:min(len(order), capacity)]; len(order) == capacity {
			bar = ranks[order[capacity-1]]
		}
		held, count = []*trajectory.Set{all.Select(order)}, len(order)
	}
	large := false
	for block, err := range source.Blocks(ctx) {
		if err == nil {
			err = check(block)
		}
		if err != nil {
			return nil, census, err
		}
		census.Logged += block.Len()
		pending := []*trajectory.Set{block}
		if !large {
			if held = append(held, block); census.Logged <= Capacity(block) {
				continue
			}
			large, pending, held = true, held, nil
		}
		for _, part := range pending {
			prints := part.Fingerprints()
			entering := slices.DeleteFunc(copies.fresh(prints), func(run int) bool { return rng.Mix(prints[run]) > bar })
			if held, count = append(held, part.Select(entering)), count+len(entering); count > 2*Capacity(block) {
				shrink(Capacity(block))
			}
		}
		progress.Report(ctx, "reading runs", census.Logged, -1)
	}
	switch {
	case census.Logged == 0:
		return nil, census, errors.New("there are no runs to learn from")
	case large:
		shrink(Capacity(held[0]))
		census.Distinct = len(copies)
	case len(held) > 1:
		held[0] = trajectory.Concat(held...)
	}
	return held[0], census, nil
}

// hugeValue is the largest magnitude whose square, summed over any log, stays finite.
const hugeValue = 1e140

// check refuses runs that are misshapen, or hold values that no estimate can use.
func check(block *trajectory.Set) error {
	n, states, controls := block.Len(), len(block.StateNames), len(block.ControlNames)
	if block.Steps < 1 || states == 0 || controls == 0 || len(block.X) != (block.Steps+1)*states*n || len(block.U) != block.Steps*controls*n {
		return errors.New("runs need at least one step, one state and one control: make them with trajectory.NewSet")
	}
	if block.Lengths == nil && simd.Dot(block.X, block.X)+simd.Dot(block.U, block.U) < hugeValue*hugeValue {
		return nil
	}
	for t := range block.Steps + 1 {
		names, columns := block.StateNames, block.States(t).Cols
		if t < block.Steps {
			names, columns = slices.Concat(names, block.ControlNames), append(columns, block.Controls(t).Cols...)
		}
		for k, column := range columns {
			for run, v := range column {
				if !(math.Abs(v) < hugeValue) && (t < block.Length(run) || t == block.Length(run) && k < states) {
					return fmt.Errorf("run %s has %g for %s at step %d: correct that value, or remove the run", block.IDs[run], v, names[k], t)
				}
			}
		}
	}
	return nil
}

// copyFilter remembers the fingerprints of the runs seen so far.
type copyFilter map[uint64]struct{}

// fresh returns the runs that were not seen before.
func (seen copyFilter) fresh(prints []uint64) []int {
	var runs []int
	for run, key := range prints {
		if _, known := seen[key]; !known {
			seen[key] = struct{}{}
			runs = append(runs, run)
		}
	}
	return runs
}

// FirstOfEach returns the index of the first of each set of equal runs.
func FirstOfEach(runs *trajectory.Set) []int { return copyFilter{}.fresh(runs.Fingerprints()) }

// Shards yields the distinct runs of a log, in pieces that each fit in memory.
func Shards(ctx context.Context, source trajectory.Source) iter.Seq2[*trajectory.Set, error] {
	return func(yield func(*trajectory.Set, error) bool) {
		copies := copyFilter{}
		for block, err := range source.Blocks(ctx) {
			if err != nil {
				yield(nil, err)
				return
			}
			prints := block.Fingerprints()
			for runs := range slices.Chunk(copies.fresh(prints), Capacity(block)/4) {
				if !yield(block.Select(sortedBy(prints, runs)), nil) {
					return
				}
			}
		}
	}
}

// Keyed returns a shard with its keys, which are its runs' fingerprints.
func Keyed(shard *trajectory.Set) Runs { return Runs{shard, shard.Fingerprints()} }

func indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

func sortedBy(keys []uint64, runs []int) []int {
	slices.SortFunc(runs, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
	return runs
}
