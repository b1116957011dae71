package planner

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"

	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/wholerun"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Mapper does the work on a log that is too large for memory somewhere else. Each serves one Fit.
type Mapper interface {
	// Keep is given each shard of the log in turn, as Fit reads it.
	Keep(ctx context.Context, shard *trajectory.Set) error
	// Map runs the task on each of those shards, and adds up the results in the order of the shards.
	Map(ctx context.Context, task *Task) (*Partial, error)
}

// Task is one pass over the shards: it sums a model's sufficient statistics, or replays plans or laws.
type Task struct {
	Estimator Estimator

	learned model.Model
	direct  *wholerun.Direct
	// problem is nil for the statistics of a learned model.
	problem *problem.Problem
	// cases or laws, if set, are replayed under the conditions.
	cases      []model.Case
	laws       []*policy.Law
	conditions conditions
}

// Partial is a task's result for some shards. The zero value stands for none.
type Partial struct{ sums }

type sums struct {
	// Runs and Digest, the sum of their keys, show which runs went in.
	Runs   int
	Digest uint64

	Statistics model.Statistics
	Tallies    []replay.Tally
}

func (s *sums) count(runs sample.Runs) {
	s.Runs += runs.Len()
	for _, key := range runs.Keys {
		s.Digest += key
	}
}

// Run does the task on one shard.
func (t *Task) Run(ctx context.Context, shard *trajectory.Set) (*Partial, error) {
	return t.run(ctx, sample.Keyed(shard))
}

func (t *Task) run(ctx context.Context, runs sample.Runs) (p *Partial, err error) {
	p = &Partial{}
	p.count(runs)
	switch {
	case t.direct != nil:
		p.Statistics, err = t.direct.Statistics(ctx, runs.Set, t.problem)
	case t.cases != nil || t.laws != nil:
		p.Tallies, err = t.replay(ctx, runs)
	default:
		p.Statistics, err = t.learned.Statistics(ctx, runs)
	}
	return p, err
}

func (t *Task) replay(ctx context.Context, runs sample.Runs) ([]replay.Tally, error) {
	logged, err := replay.Infer(ctx, t.learned, runs, t.conditions.Seed)
	if err != nil {
		return nil, err
	}
	endings, err := replay.FindEndings(ctx, t.problem, runs.Set)
	if err != nil {
		return nil, err
	}
	task := t.conditions.task(t.learned, t.problem, runs)
	scenarios, err := t.conditions.situate(ctx, task, withLost(logged, endings.Unexplained), runs, replay.Fresh)
	if err != nil {
		return nil, err
	}
	if t.laws == nil {
		return task.NewScan(nil).Tally(ctx, t.cases, scenarios, 0, scenarios.Count)
	}
	p := t.problem
	names := &policy.Mixed{States: p.States, Controls: p.Controls, Exogenous: p.Exogenous, Preview: p.Preview}
	var tallies []replay.Tally
	for _, stored := range t.laws {
		c := lawCandidate(names, stored, p)
		one, err := task.NewScan(c.Law).Tally(ctx, []model.Case{{Table: c.Table}}, scenarios, 0, scenarios.Count)
		if err != nil {
			return nil, err
		}
		tallies = append(tallies, one...)
	}
	return tallies, nil
}

// Add takes in the result for the next shards, which must not be used afterwards.
func (p *Partial) Add(next *Partial) {
	p.Runs += next.Runs
	p.Digest += next.Digest
	p.Statistics = p.Statistics.Add(next.Statistics)
	if p.Tallies == nil {
		p.Tallies = make([]replay.Tally, len(next.Tallies))
	}
	for i, tally := range next.Tallies {
		p.Tallies[i].Add(tally)
	}
}

// sentTask holds the problem as YAML, because gob cannot tell an option set to false from one left out.
// The start's fixed states are JSON, because gob writes a map in random order, and equal tasks must have equal bytes.
type sentTask struct {
	Fixed      json.RawMessage
	Estimator  Estimator
	Learned    json.RawMessage
	Direct     *wholerun.Direct
	Problem    string
	Cases      []model.Case
	Laws       []*policy.Law
	Conditions conditions
}

// MarshalBinary encodes the task for a worker of the same version. A problem with Go functions cannot travel.
func (t *Task) MarshalBinary() (data []byte, err error) {
	sent := sentTask{Estimator: t.Estimator, Direct: t.direct, Cases: t.cases, Laws: t.laws, Conditions: t.conditions}
	sent.Conditions.Start.Fixed = nil
	sent.Fixed, err = json.Marshal(t.conditions.Start.Fixed)
	if err == nil && t.learned != nil {
		sent.Learned, err = json.Marshal(t.learned)
	}
	if err == nil && t.problem != nil {
		sent.Problem, err = t.problem.YAML()
	}
	if err != nil {
		return nil, err
	}
	return encode(sent)
}

// UnmarshalBinary reads what MarshalBinary wrote.
func (t *Task) UnmarshalBinary(data []byte) (err error) {
	var sent sentTask
	if err := decode(data, &sent); err != nil {
		return err
	}
	*t = Task{
		Estimator: sent.Estimator, direct: sent.Direct, cases: sent.Cases, laws: sent.Laws, conditions: sent.Conditions,
	}
	err = json.Unmarshal(sent.Fixed, &t.conditions.Start.Fixed)
	if err == nil && sent.Learned != nil {
		t.learned = learner(t.Estimator, Options{}).Empty()
		err = json.Unmarshal(sent.Learned, t.learned)
	}
	if err == nil && sent.Problem != "" {
		t.problem, err = problem.Parse([]byte(sent.Problem))
	}
	return err
}

// MarshalBinary encodes the result.
func (p *Partial) MarshalBinary() ([]byte, error) { return encode(p.sums) }

// UnmarshalBinary reads what MarshalBinary wrote.
func (p *Partial) UnmarshalBinary(data []byte) error { return decode(data, &p.sums) }

func encode(v any) ([]byte, error) {
	var b bytes.Buffer
	err := gob.NewEncoder(&b).Encode(v)
	return b.Bytes(), err
}

func decode(data []byte, into any) error { return gob.NewDecoder(bytes.NewReader(data)).Decode(into) }
