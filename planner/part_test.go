package planner

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/trajectory"
)

// scout is a courier that also surveys the parts of a log, through their encoding.
type scout struct {
	courier
	log      *trajectory.Set
	surveyed courier
}

func (s *scout) Reach(trajectory.Source) int { return s.log.Len() }

func (s *scout) Survey(ctx context.Context, _ trajectory.Source, parts []Part) iter.Seq2[*Findings, error] {
	return func(yield func(*Findings, error) bool) {
		for _, sent := range parts {
			part, received := Part{}, &Findings{}
			err := carry(&part, sent)
			own := inBlocks(s.log, upTo(part.Hi)[part.Lo:], 170)
			keep := func(shard *trajectory.Set) error { return s.surveyed.Keep(ctx, shard) }
			found, fault := part.Survey(own.Blocks(ctx), keep)
			if !yield(received, cmp.Or(err, fault, carry(received, found))) {
				return
			}
		}
	}
}

func (s *scout) Map(ctx context.Context, task *Task) (*Partial, error) {
	if s.shards != nil {
		return s.courier.Map(ctx, task)
	}
	return s.surveyed.Map(ctx, task)
}

func TestALogSurveyedInPartsGivesTheSamePolicy(t *testing.T) {
	s, log, o := flights(t, 1500)
	log.End(3, 5)
	log.AddExogenous([]string{"unused"})
	p := s.Task.WithDelta(0.3)
	for name, runs := range map[string][]int{"distinct": upTo(1500), "copies": slices.Concat(upTo(1400), upTo(100))} {
		remote, source := &scout{log: log.Select(runs)}, inBlocks(log, runs, 300)
		o.Mapper = nil
		want := solved(t, source, p, o)
		o.Mapper = remote
		require.Equal(t, want, solved(t, source, p, o), name)
		assert.Len(t, remote.surveyed.shards, 6)
		assert.Equal(t, name == "copies", remote.shards != nil, "only copies make Fit read the log itself")
	}
}

func TestALogThatFitsInMemoryIsNotSurveyedInParts(t *testing.T) {
	s, log, o := flights(t, MinSampleRuns)
	remote := &scout{log: log}
	o.Mapper = remote
	solved(t, log, s.Task.WithDelta(0.3), o)
	assert.Empty(t, remote.surveyed.shards)
}
