package sample

import (
	"context"
	"iter"
	"maps"
	"math"
	"slices"

	"example.com/planner/trajectory"
)

// A Part is the runs of a log from Lo up to Hi, which make whole shards if the log has no copies.
type Part struct {
	Lo, Hi int
	// Each block is cut to some steps and columns.
	Steps   int
	Columns Columns

	ShardRuns, Capacity int
	// Bar is a rank that the runs of the log's sample are nearly sure not to exceed.
	Bar uint64
}

// Findings are what the survey of a log needs to know of a part.
type Findings struct {
	// Keys are those of the distinct runs, of which Short end early.
	Keys  []uint64
	Short int
	// Sample holds the runs under the bar, or is nil.
	Sample *trajectory.Set
}

// Survey reads the part's blocks, and gives each of its shards to keep.
func (p Part) Survey(blocks iter.Seq2[*trajectory.Set, error], keep func(*trajectory.Set) error) (*Findings, error) {
	s := newSurvey(nil, keep)
	s.sample, s.cutter.size = reservoir{capacity: p.Capacity, bar: p.Bar}, p.ShardRuns
	for block, err := range blocks {
		if err == nil {
			block, err = Narrow(block.Head(p.Steps), "runs", p.Columns)
		}
		if err == nil {
			err = Check(block)
		}
		if err == nil {
			err = s.add(ordered(block, p.Lo+s.Logged))
		}
		if err != nil {
			return nil, err
		}
		s.Logged += block.Len()
	}
	found := &Findings{Keys: slices.Sorted(maps.Keys(s.seen)), Short: s.Short}
	if s.sample.count > 0 {
		found.Sample = s.sample.shrink()
	}
	return found, s.hand(s.cutter.rest())
}

// SurveyParts is Survey for a log with a known number of runs, whose parts read surveys elsewhere. It returns
// no runs if only Survey can tell: the log fits in memory, or has copies, which move the ends of all later shards.
func SurveyParts(
	ctx context.Context, source trajectory.Source, runs, capacity int, read func([]Part) iter.Seq2[*Findings, error],
) (*trajectory.Set, *Log, error) {
	s := newSurvey(source, nil)
	var parts []Part
	for first, err := range source.Blocks(ctx) {
		if err != nil {
			return nil, nil, err
		}
		s.size(first, capacity)
		parts = s.parts(first, runs)
		break
	}
	if runs <= s.sample.capacity {
		return nil, nil, nil
	}
	for found, err := range read(parts) {
		if err != nil {
			return nil, nil, err
		}
		s.merge(found)
	}
	if s.Distinct != runs || s.sample.count < s.sample.capacity {
		return nil, nil, nil
	}
	s.Logged = runs
	return s.sample.shrink(), s.Log, nil
}

// parts cuts a log whose blocks are like the first.
func (s *survey) parts(first *trajectory.Set, runs int) (parts []Part) {
	// The runs under the bar are about Poisson, and fall so many deviations short once in a billion logs.
	const deviations = 6
	// A part is read with the rest of the blocks at its ends, so it should be longer than one.
	const blocks = 2
	p := Part{
		Steps: first.Steps, Columns: ColumnsOf(first),
		ShardRuns: s.shardRuns, Capacity: s.sample.capacity, Bar: math.MaxUint64,
	}
	root := math.Sqrt(float64(p.Capacity)) + deviations/2
	if share := root * root / float64(runs); share < 1 {
		p.Bar = uint64(share * math.MaxUint64)
	}
	size := max(blocks*first.Len()/p.ShardRuns, 1) * p.ShardRuns
	for ; p.Lo < runs; p.Lo += size {
		p.Hi = min(p.Lo+size, runs)
		parts = append(parts, p)
	}
	return parts
}

func (s *survey) merge(found *Findings) {
	for _, key := range found.Keys {
		s.count(key)
	}
	s.Short += found.Short
	if found.Sample != nil {
		s.sample.offer(piece{found.Sample, found.Sample.Fingerprints(), Indices(found.Sample.Len())})
	}
}
