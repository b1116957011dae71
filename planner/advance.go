package planner

import (
	"cmp"
	"context"
	"slices"

	"example.com/planner/internal/progress"
	"example.com/planner/planner/internal/replay"
)

// ranked returns candidates, the most promising first.
func (r *race) ranked(candidates []*candidate, p prices) []*candidate {
	type rank struct {
		value float64
		at    int
	}
	ranks, sorted := make([]rank, len(candidates)), make([]*candidate, len(candidates))
	for i, c := range candidates {
		ranks[i] = rank{r.value(c, p, caution), i}
	}
	slices.SortFunc(ranks, func(a, b rank) int { return cmp.Or(cmp.Compare(a.value, b.value), a.at-b.at) })
	for i, rank := range ranks {
		sorted[i] = candidates[rank.at]
	}
	return sorted
}

// affordable returns the first candidates, until advancing them takes about so many replays.
func (r *race) affordable(candidates []*candidate, replays float64) []*candidate {
	for i, c := range candidates {
		if replays -= float64(c.tally.Runs * replayGrowth); replays < 0 {
			return candidates[:i+1]
		}
	}
	return candidates
}

// advance takes each candidate to its next number of replays.
func (r *race) advance(ctx context.Context, candidates []*candidate) error {
	stages := map[int][]*candidate{}
	for _, c := range candidates {
		stages[c.tally.Runs] = append(stages[c.tally.Runs], c)
	}
	for done, stage := range stages {
		const reportEvery = 1 << 14
		for at := 0; at < len(stage); at += reportEvery {
			progress.Report(ctx, "replaying candidates", at, len(stage))
			some := stage[at:min(at+reportEvery, len(stage))]
			if err := r.replay(ctx, some, done); err != nil {
				return err
			}
		}
	}
	return nil
}

// replay advances candidates that have all had the same number of replays.
func (r *race) replay(ctx context.Context, candidates []*candidate, done int) (err error) {
	var tallies []replay.Tally
	if next := max(firstReplays, done*replayGrowth); done == 0 && r.bank.Runs >= 2*firstReplays {
		var glances [][]replay.Tally
		glances, err = r.scan.Glances(ctx, casesOf(candidates), r.bank, next)
		tallies = glances[0]
	} else {
		if 3*next > 2*r.bank.Runs || done == 0 {
			next = r.bank.Runs
		}
		if done == firstReplays {
			done = 0
		}
		tallies, err = r.scan.Tally(ctx, casesOf(candidates), r.bank, done, next)
	}
	if err != nil {
		return err
	}
	for i, c := range candidates {
		if done == 0 {
			c.tally = replay.Tally{}
		}
		c.tally.Add(tallies[i])
		r.judge(c)
	}
	return nil
}

// judge sets a candidate aside if its replays say nothing.
func (r *race) judge(c *candidate) {
	if 2*c.tally.Strayed > float64(c.tally.Runs) {
		c.unfit = &r.result.SetAside.OutsideData
	} else if c.costUndefined() {
		c.unfit = &r.result.SetAside.UndefinedCost
	}
}

func casesOf(candidates []*candidate) []replay.Case {
	cases := make([]replay.Case, len(candidates))
	for i, c := range candidates {
		cases[i] = c.Case
	}
	return cases
}
