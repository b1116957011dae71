package sample

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"example.com/planner/internal/par"
	"example.com/planner/internal/progress"
	"example.com/planner/internal/rng"
	"example.com/planner/trajectory"
)

// Census counts the runs of a log.
type Census struct {
	// Logged counts all runs, and Distinct those that are not copies.
	Logged, Distinct int
}

// Survey reads a log once. It returns all its runs if they are at most capacity, or a number that suits their size if
// that is 0. Otherwise it returns a sample of the distinct ones, chosen by their values so that their order does not
// matter. The Log can then go through all of them again, and keep, unless nil, is given each of its shards.
func Survey(
	ctx context.Context, source trajectory.Source, capacity int, keep func(*trajectory.Set) error,
) (*trajectory.Set, *Log, error) {
	s := newSurvey(source, keep)
	var waiting []*trajectory.Set
	for block, err := range par.Ordered(ctx, source.Blocks, 0, checked) {
		if err != nil {
			return nil, s.Log, err
		}
		if s.Logged == 0 {
			s.size(block, capacity)
		}
		waiting = append(waiting, ordered(block, s.Logged))
		s.Logged += block.Len()
		if s.Logged <= s.sample.capacity {
			continue
		}
		for _, block := range waiting {
			if err := s.add(block); err != nil {
				return nil, s.Log, err
			}
		}
		waiting = nil
		progress.Report(ctx, "reading runs", s.Logged, -1)
	}
	switch {
	case s.Logged == 0:
		return nil, s.Log, errors.New("there are no runs to learn from")
	case waiting == nil:
		return s.sample.shrink(), s.Log, s.hand(s.cutter.rest())
	case len(waiting) == 1:
		return waiting[0], s.Log, nil
	}
	return trajectory.Concat(waiting...), s.Log, nil
}

// ordered returns a block that knows its runs' places in the log, even once they are shuffled.
// before runs came earlier.
func ordered(block *trajectory.Set, before int) *trajectory.Set {
	if block.Order != nil {
		return block
	}
	out := *block
	out.Order = make([]float64, block.Len())
	for run := range out.Order {
		out.Order[run] = float64(before + run)
	}
	return &out
}

type survey struct {
	*Log
	seen   copyFilter
	sample reservoir
	cutter cutter
	keep   func(*trajectory.Set) error
}

func newSurvey(source trajectory.Source, keep func(*trajectory.Set) error) *survey {
	return &survey{Log: &Log{source: source, repeated: map[uint64]bool{}}, seen: copyFilter{}, keep: keep}
}

// size sets the sample to about 100 MB and shards to a third of that, within limits on their runs.
func (s *survey) size(block *trajectory.Set, capacity int) {
	const sampleValues, shardValues = 12 << 20, 4 << 20
	const fewest, most = 1000, 30000 // columns a power of two apart would fight for the cache
	values := (block.Steps + 1) * (len(block.StateNames) + len(block.ControlNames))
	s.sample = reservoir{capacity: cmp.Or(capacity, min(max(sampleValues/values, fewest), most)), bar: math.MaxUint64}
	s.shardRuns = min(max(shardValues/values, fewest/4), s.sample.capacity)
	s.cutter.size = s.shardRuns
}

func (s *survey) add(block *trajectory.Set) error {
	fresh := piece{block, block.Fingerprints(), make([]int, 0, block.Len())}
	for run, key := range fresh.keys {
		if !s.count(key) {
			continue
		}
		fresh.runs = append(fresh.runs, run)
		if block.Length(run) < block.Steps {
			s.Short++
		}
	}
	s.sample.offer(fresh)
	if s.keep == nil {
		return nil
	}
	return s.hand(s.cutter.cut(fresh))
}

// count takes in a run's key, and reports whether it is new.
func (s *survey) count(key uint64) bool {
	if !s.seen.add(key) {
		s.repeated[key] = true
		return false
	}
	s.Distinct++
	s.Digest += key
	return true
}

func (s *survey) hand(shards []pieces) error {
	for _, shard := range shards {
		if err := s.keep(shard.join()); err != nil {
			return err
		}
	}
	return nil
}

// reservoir holds the runs of lowest rank among those offered. A rank is a hash of a run's key.
type reservoir struct {
	capacity int
	// bar is a rank that no run of the final sample exceeds, and ranks holds those seen that do not exceed it.
	bar   uint64
	ranks []uint64
	// held has a rank in the place of each key.
	held  pieces
	count int
}

// offer lowers the bar before it holds any run, so that a large block is not copied whole.
func (r *reservoir) offer(p piece) {
	for _, run := range p.runs {
		if rank := rng.Mix(p.keys[run]); rank <= r.bar {
			r.ranks = append(r.ranks, rank)
		}
	}
	if len(r.ranks) > 5*r.capacity/4 {
		r.settle()
	}
	r.hold(p)
}

// settle puts the bar where it admits exactly the capacity.
func (r *reservoir) settle() {
	if len(r.ranks) >= r.capacity {
		slices.Sort(r.ranks)
		r.ranks = r.ranks[:r.capacity]
		r.bar = r.ranks[r.capacity-1]
	}
}

// hold copies the runs that are under the bar.
func (r *reservoir) hold(p piece) {
	var runs []int
	var ranks []uint64
	for _, run := range p.runs {
		if rank := rng.Mix(p.keys[run]); rank <= r.bar {
			runs, ranks = append(runs, run), append(ranks, rank)
		}
	}
	if len(runs) == 0 {
		return
	}
	r.held = append(r.held, piece{p.block.Select(runs), ranks, Indices(len(runs))})
	r.count += len(runs)
	if r.count > 2*r.capacity {
		r.shrink()
	}
}

// shrink keeps no more than the capacity, and returns those runs in order of rank.
func (r *reservoir) shrink() *trajectory.Set {
	r.settle()
	var ranks []uint64
	for i, p := range r.held {
		r.held[i].runs = slices.DeleteFunc(p.runs, func(run int) bool { return p.keys[run] > r.bar })
		for _, run := range r.held[i].runs {
			ranks = append(ranks, p.keys[run])
		}
	}
	slices.Sort(ranks)
	sample := r.held.join()
	r.held, r.count = pieces{{sample, ranks, Indices(len(ranks))}}, len(ranks)
	return sample
}

// copyFilter remembers the fingerprints of the runs seen so far.
type copyFilter map[uint64]struct{}

// add reports whether a fingerprint is new.
func (seen copyFilter) add(key uint64) bool {
	before := len(seen)
	seen[key] = struct{}{}
	return len(seen) > before
}

// FirstOfEach returns the index of the first of each set of equal runs.
func FirstOfEach(runs *trajectory.Set) []int {
	seen, keys := make(copyFilter, runs.Len()), runs.Fingerprints()
	return firsts(len(keys), func(run int) bool { return seen.add(keys[run]) })
}

// Indices returns 0..n−1.
func Indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// firsts asks isNew once about each of n runs, in order, and returns those that are.
func firsts(n int, isNew func(run int) bool) []int {
	runs := make([]int, 0, n)
	for run := range n {
		if isNew(run) {
			runs = append(runs, run)
		}
	}
	return runs
}
