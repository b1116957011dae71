package sample

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"example.com/planner/internal/memory"
	"example.com/planner/internal/par"
	"example.com/planner/trajectory"
)

// Log is a surveyed log. Its counts of distinct runs are 0 if it fits in memory.
type Log struct {
	Census
	// Short counts the distinct runs that end early, and Digest sums all distinct runs' keys.
	Short  int
	Digest uint64

	source    trajectory.Source
	shardRuns int
	// repeated holds the keys of the runs that have copies.
	repeated map[uint64]bool
}

// Len returns the number of shards.
func (l *Log) Len() int { return (l.Distinct + l.shardRuns - 1) / l.shardRuns }

// Blocks reads the log again, and yields its distinct runs as shards: all but the last are
// of one size, however the source cuts its blocks, and each is in order of its runs' keys.
func (l *Log) Blocks(ctx context.Context) iter.Seq2[*trajectory.Set, error] {
	join := func(_ context.Context, shard pieces) (*trajectory.Set, error) { return shard.join(), nil }
	return par.Ordered(ctx, l.cuts, 0, join)
}

func (l *Log) cuts(ctx context.Context) iter.Seq2[pieces, error] {
	return func(yield func(pieces, error) bool) {
		seen, c := copyFilter{}, cutter{size: l.shardRuns}
		emit := func(shards []pieces) bool {
			return !slices.ContainsFunc(shards, func(shard pieces) bool { return !yield(shard, nil) })
		}
		for block, err := range l.source.Blocks(ctx) {
			if err != nil {
				yield(nil, err)
				return
			}
			keys := block.Fingerprints()
			fresh := firsts(len(keys), func(run int) bool { return !l.repeated[keys[run]] || seen.add(keys[run]) })
			if !emit(c.cut(piece{block, keys, fresh})) {
				return
			}
		}
		emit(c.rest())
	}
}

// Keyed returns a shard with its keys, which are its runs' fingerprints.
func Keyed(shard *trajectory.Set) Runs { return Runs{Set: shard, Keys: shard.Fingerprints()} }

// Sorted returns runs in an order that depends on their values alone.
func Sorted(runs *trajectory.Set) *trajectory.Set {
	return pieces{{runs, runs.Fingerprints(), Indices(runs.Len())}}.join()
}

// piece is some runs of a block, which has a key for each of its runs.
type piece struct {
	block *trajectory.Set
	keys  []uint64
	runs  []int
}

type pieces []piece

// join copies the runs into one set, in order of their keys.
func (all pieces) join() *trajectory.Set {
	type entry struct {
		key   uint64
		index int
	}
	var outlines []*trajectory.Set // without values, which are copied only once
	var entries []entry
	for _, p := range all {
		b := p.block
		outline := trajectory.Set{
			IDs: b.IDs, Steps: b.Steps, Lengths: b.Lengths, Groups: b.Groups, Order: b.Order, Cut: b.Cut,
		}
		outlines = append(outlines, outline.Select(p.runs))
		for _, run := range p.runs {
			entries = append(entries, entry{p.keys[run], len(entries)})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.key, b.key) })
	order, places := make([]int, len(entries)), make([]int, len(entries))
	for place, e := range entries {
		order[place], places[e.index] = e.index, place
	}
	out, first := trajectory.Concat(outlines...).Select(order), all[0].block
	out.StateNames, out.ControlNames, out.ExogenousNames = first.StateNames, first.ControlNames, first.ExogenousNames
	out.X = all.scatter(places, func(s *trajectory.Set) []float64 { return s.X })
	out.U = all.scatter(places, func(s *trajectory.Set) []float64 { return s.U })
	out.W = all.scatter(places, func(s *trajectory.Set) []float64 { return s.W })
	return out
}

// scatter copies some values of each run to its place.
func (all pieces) scatter(places []int, valuesOf func(*trajectory.Set) []float64) []float64 {
	columns := len(valuesOf(all[0].block)) / max(all[0].block.Len(), 1)
	if columns == 0 {
		return nil
	}
	values := memory.Zeros[float64](columns * len(places))
	par.Split(columns, len(places), func(c int) {
		to, rest := values[c*len(places):], places
		for _, p := range all {
			from := valuesOf(p.block)[c*p.block.Len():]
			for i, run := range p.runs {
				to[rest[i]] = from[run]
			}
			rest = rest[len(p.runs):]
		}
	})
	return values
}

// cutter deals runs into shards of one size.
type cutter struct {
	size, count int
	open        pieces
}

// cut takes in more runs, and returns the shards that they fill.
func (c *cutter) cut(p piece) (full []pieces) {
	for len(p.runs) > 0 {
		n := min(len(p.runs), c.size-c.count)
		c.open, c.count, p.runs = append(c.open, piece{p.block, p.keys, p.runs[:n]}), c.count+n, p.runs[n:]
		if c.count == c.size {
			full, c.open, c.count = append(full, c.open), nil, 0
		}
	}
	if last := len(c.open) - 1; last >= 0 && 4*len(c.open[last].runs) < c.open[last].block.Len() {
		// A few runs must not keep a whole block in memory: a log full of copies would pile them up.
		few := c.open[last].block.Select(c.open[last].runs)
		c.open[last] = piece{few, few.Fingerprints(), Indices(few.Len())}
	}
	return full
}

// rest returns the last shard, if one is partly filled.
func (c *cutter) rest() []pieces {
	if c.count == 0 {
		return nil
	}
	return []pieces{c.open}
}
