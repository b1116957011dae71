package cluster

import (
	"context"
	"errors"

	"example.com/planner/planner"
	"example.com/planner/trajectory"
)

// Mapper is a planner.Mapper for one fit, whose shards go to the workers.
type Mapper struct {
	cluster *Cluster
	shards  []string
}

// NewMapper returns what to set as planner.Options.Mapper. The policy is the one that a single process finds.
func (c *Cluster) NewMapper() *Mapper { return &Mapper{cluster: c} }

// Shards counts the log's shards. A log that fits in memory has none, and needs no workers.
func (m *Mapper) Shards() int { return len(m.shards) }

// Keep stores a shard in the shared folder.
func (m *Mapper) Keep(_ context.Context, shard *trajectory.Set) error {
	data, err := shard.MarshalBinary()
	if err != nil {
		return err
	}
	name, err := m.cluster.folder.put(shards, data)
	m.shards = append(m.shards, name)
	return err
}

// Map has the workers run a task on each shard, and adds up their results.
func (m *Mapper) Map(ctx context.Context, task *planner.Task) (*planner.Partial, error) {
	data, err := task.MarshalBinary()
	if err != nil {
		return nil, err
	}
	j, err := m.cluster.newJob("solve", data, m.shards)
	if err != nil {
		return nil, err
	}
	total := new(planner.Partial)
	for result, err := range j.results(ctx) {
		part := new(planner.Partial)
		if err == nil {
			err = part.UnmarshalBinary(result)
		}
		if err != nil {
			return nil, err
		}
		total.Add(part)
	}
	return total, nil
}

func solveShard(ctx context.Context, taskData []byte, _ int, shardData []byte) ([]byte, error) {
	task, shard := new(planner.Task), new(trajectory.Set)
	if err := errors.Join(task.UnmarshalBinary(taskData), shard.UnmarshalBinary(shardData)); err != nil {
		return nil, err
	}
	part, err := task.Run(ctx, shard)
	if err != nil {
		return nil, err
	}
	return part.MarshalBinary()
}
