package cluster

import (
	"context"
	"encoding/json"
	"iter"

	"example.com/planner/policy"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// collection is the task of simulating a log, ShardRuns runs to a shard.
type collection struct {
	System                 pinned
	Runs, Steps, ShardRuns int
	Seed                   uint64
	Feedback               bool
	Plans                  []byte
	Policy                 *policy.Mixed
}

// Collect returns the runs of system.Log, as simulated by the workers. The source is for one pass.
func (c *Cluster) Collect(s Simulator, o system.CollectOptions) (trajectory.Source, error) {
	const wantedShards, fewestRuns, mostValues = 256, 32, 4 << 20
	task := collection{Steps: o.Steps, Seed: o.Seed, Feedback: o.Feedback, Policy: o.Policy}
	err := system.Use(s.Name, s.Set, func(opened *system.System) error {
		log, err := opened.Log(o)
		if err == nil {
			values := (log.Steps + 1) * (len(opened.States) + len(opened.Controls))
			task.Runs, task.ShardRuns = log.Runs, max(min(max(log.Runs/wantedShards, fewestRuns), mostValues/values), 1)
		}
		return err
	})
	if err == nil {
		task.System, err = s.pin()
	}
	if err == nil && o.Plans != nil {
		task.Plans, err = o.Plans.Plans().MarshalBinary()
	}
	if err != nil {
		return nil, err
	}
	j, err := c.newJSONJob("collect", task, (task.Runs+task.ShardRuns-1)/task.ShardRuns)
	return collected{j}, err
}

// newJSONJob is newJob for shards that are known by their numbers alone.
func (c *Cluster) newJSONJob(kind string, task any, count int) (job, error) {
	data, err := json.Marshal(task)
	if err != nil {
		return job{}, err
	}
	return c.newJob(kind, data, make([]string, count))
}

type collected struct{ job job }

// Blocks yields the shards, and then forgets them: a simulator's program may change while its file does not.
func (c collected) Blocks(ctx context.Context) iter.Seq2[*trajectory.Set, error] {
	return func(yield func(*trajectory.Set, error) bool) {
		for data, err := range c.job.results(ctx) {
			shard := new(trajectory.Set)
			if err == nil {
				err = shard.UnmarshalBinary(data)
			}
			if !yield(shard, err) || err != nil {
				return
			}
		}
		c.job.forget()
	}
}

func collectShard(ctx context.Context, _ folder, data []byte, index int, _ []byte) (result []byte, err error) {
	var task collection
	if err := json.Unmarshal(data, &task); err != nil {
		return nil, err
	}
	o := system.CollectOptions{
		Runs: task.Runs, Steps: task.Steps, Seed: task.Seed, Feedback: task.Feedback, Policy: task.Policy,
	}
	if task.Plans != nil {
		o.Plans = new(trajectory.Set)
		if err := o.Plans.UnmarshalBinary(task.Plans); err != nil {
			return nil, err
		}
	}
	err = task.System.use(func(s *system.System) error {
		log, err := s.Log(o)
		if err != nil {
			return err
		}
		runs, err := log.Part(index*task.ShardRuns, task.ShardRuns).All(ctx)
		if err == nil {
			result, err = runs.MarshalBinary()
		}
		return err
	})
	return result, err
}
