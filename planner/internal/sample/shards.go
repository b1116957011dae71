package sample

import (
	"cmp"
	"context"
	"iter"
	"slices"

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
	return par.Ordered(ctx, l.cuts, 0, func(_ context.Context, shard pieces) (*trajectory.Set, error) { return shard.join(), nil })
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
	return pieces{{runs, runs.Fingerprints(), indices(runs.Len())}}.join()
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
		key uint64
		at  int
	}
	var order []entry
	for _, p := range all {
		for _, run := range p.runs {
			order = append(order, entry{p.keys[run], len(order)})
		}
	}
	slices.SortFunc(order, func(a, b entry) int { return cmp.Compare(a.key, b.key) })
	places := make([]int, len(order))
	for place, e := range order {
		places[e.at] = place
	}
	shape := all[0].block
	out := trajectory.NewSet(shape.StateNames, shape.ControlNames, len(order), shape.Steps)
	all.scatter(out.X, places, func(s *trajectory.Set) []float64 { return s.X })
	all.scatter(out.U, places, func(s *trajectory.Set) []float64 { return s.U })
	for _, p := range all {
		for i, run := range p.runs {
			if out.IDs[places[i]] = p.block.IDs[run]; p.block.Length(run) < out.Steps {
				out.End(places[i], p.block.Length(run))
			}
		}
		places = places[len(p.runs):]
	}
	return out
}

// scatter fills dst a column at a time, so that the column being written stays in the cache.
func (all pieces) scatter(dst []float64, places []int, values func(*trajectory.Set) []float64) {
	for c := range len(dst) / max(len(places), 1) {
		column, rest := dst[c*len(places):][:len(places)], places
		for _, p := range all {
			from, to := values(p.block)[c*p.block.Len():], rest[:len(p.runs)]
			for i, run := range p.runs {
				column[to[i]] = from[run]
			}
			rest = rest[len(p.runs):]
		}
	}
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
		c.open[last] = piece{few, few.Fingerprints(), indices(few.Len())}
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
