package cluster

import (
	"context"
	"errors"

	"example.com/planner/planner"
	"example.com/planner/trajectory"
)

// Mapper is a planner.Surveyor for one fit, whose shards go to the workers.
type Mapper struct {
	cluster *Cluster
	// kept names the shards that this process has stored, and surveyed those that workers have.
	kept, surveyed []string
}

// NewMapper returns what to set as planner.Options.Mapper. The policy is the one that a single process finds.
func (c *Cluster) NewMapper() *Mapper { return &Mapper{cluster: c} }

// Shards counts the log's shards. A log that fits in memory has none, and needs no workers.
func (m *Mapper) Shards() int { return len(m.shards()) }

// ReadHere reports whether this process wrote the shards, and not the workers.
func (m *Mapper) ReadHere() bool { return m.kept != nil }

func (m *Mapper) shards() []string {
	if m.ReadHere() {
		return m.kept
	}
	return m.surveyed
}

// Keep stores a shard in the shared folder.
func (m *Mapper) Keep(_ context.Context, shard *trajectory.Set) error {
	return m.cluster.folder.putShard(shard, &m.kept)
}

// Map has the workers run a task on each shard, and adds up their results.
func (m *Mapper) Map(ctx context.Context, task *planner.Task) (*planner.Partial, error) {
	data, err := task.MarshalBinary()
	if err != nil {
		return nil, err
	}
	j, err := m.cluster.newJob("solve", data, m.shards())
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

func solveShard(ctx context.Context, _ folder, taskData []byte, _ int, shardData []byte) ([]byte, error) {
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
