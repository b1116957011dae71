package planner

import (
	"context"
	"iter"

	"example.com/planner/planner/internal/sample"
	"example.com/planner/trajectory"
)

// Surveyor is a Mapper that can also have a log read somewhere else, so that Fit need not.
type Surveyor interface {
	Mapper
	// Reach returns the number of a log's runs if its parts can be read elsewhere, and otherwise 0.
	Reach(log trajectory.Source) int
	// Survey calls each part's Survey on its runs, keeps the shards for Map, and yields the findings in order.
	// If Keep is called afterwards, as it is for a log with exact copies, its shards replace those.
	Survey(ctx context.Context, log trajectory.Source, parts []Part) iter.Seq2[*Findings, error]
}

// Part is the runs of a log from Lo up to Hi, in the order of its blocks. Its method Survey
// takes their blocks and a function that keeps a shard, and returns the Findings. Both travel as gobs.
type Part = sample.Part

// Findings are the keys of a Part's runs, and those of the runs that may belong to the log's sample.
type Findings = sample.Findings

// surveyLog makes the first pass over a log, elsewhere if it can.
func surveyLog(ctx context.Context, runs trajectory.Source, o Options) (*trajectory.Set, *sample.Log, error) {
	if o.Mapper == nil {
		return sample.Survey(ctx, runs, o.SampleRuns, nil)
	}
	whole := runs
	if n, isNarrowed := runs.(narrowed); isNarrowed {
		whole = n.source
	}
	if remote, can := o.Mapper.(Surveyor); can && remote.Reach(whole) > 0 {
		read := func(parts []Part) iter.Seq2[*Findings, error] { return remote.Survey(ctx, whole, parts) }
		held, log, err := sample.SurveyParts(ctx, runs, remote.Reach(whole), o.SampleRuns, read)
		if held != nil || err != nil {
			return held, log, err
		}
	}
	return sample.Survey(ctx, runs, o.SampleRuns, func(shard *trajectory.Set) error { return o.Mapper.Keep(ctx, shard) })
}
