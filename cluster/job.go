package cluster

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	source "example.com/planner"
)

// job is a task, and the shards to do it on.
type job struct {
	*Cluster
	shards []assignment
}

// newJob stores a task. inputs names each shard's file, or is empty where it has none.
func (c *Cluster) newJob(kind string, task []byte, inputs []string) (job, error) {
	name, err := c.folder.put(tasks, task)
	j := job{Cluster: c}
	for i, input := range inputs {
		j.shards = append(j.shards, assignment{
			Release: source.Digest(), Kind: kind, Task: name, Number: i + 1, Of: len(inputs), Input: input,
		})
	}
	return j, err
}

// results has the shards done, and yields their results in order. A damaged one is made once more.
func (j job) results(ctx context.Context) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		if err := j.complete(ctx); err != nil {
			yield(nil, err)
			return
		}
		for _, a := range j.shards {
			data, err := j.folder.result(a.result())
			if err != nil {
				data, err = j.redo(ctx, a)
			}
			if !yield(data, err) || err != nil {
				return
			}
		}
	}
}

func (j job) redo(ctx context.Context, a assignment) ([]byte, error) {
	j.folder.dropResult(a.result())
	if err := j.complete(ctx); err != nil {
		return nil, err
	}
	data, err := j.folder.result(a.result())
	if err != nil {
		return nil, fmt.Errorf("%s: its result cannot be read, though it was made twice: %w; "+
			"check the shared folder's disk", a, err)
	}
	return data, nil
}

// forget removes the job's results.
func (j job) forget() {
	for _, a := range j.shards {
		j.folder.dropResult(a.result())
	}
}

func (j job) unfinished(among []assignment) []assignment {
	return slices.DeleteFunc(slices.Clone(among), func(a assignment) bool { return j.folder.hasResult(a.result()) })
}

// complete returns when every shard has a result, or one cannot get it.
func (j job) complete(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	var batches, watcher sync.WaitGroup
	defer watcher.Wait()
	defer stop(nil)
	watcher.Go(func() { stop(j.watch(ctx)) })
	for batch := range slices.Chunk(j.shards, workflowShards) {
		batches.Go(func() {
			if err := j.drive(ctx, batch); err != nil {
				stop(err)
			}
		})
	}
	batches.Wait()
	return context.Cause(ctx)
}

// pollEvery is the time between looks at the folder, and between tries to reach the server.
const pollEvery = 500 * time.Millisecond

// drive keeps a workflow going for a batch's unfinished shards. It joins one that an earlier
// run left behind, and starts one anew if the server has lost it.
func (j job) drive(ctx context.Context, batch []assignment) error {
	options := client.StartWorkflowOptions{
		ID: j.workflowOf(batch[0]), TaskQueue: j.options.Queue,
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}
	for left := j.unfinished(batch); len(left) > 0; {
		run, err := j.temporal.ExecuteWorkflow(ctx, options, workflowName, left, j.options.WorkerTimeout)
		if err == nil {
			err = run.Get(ctx, nil)
		}
		if ctx.Err() != nil {
			parting, done := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
			// If it lives on, the next run joins it.
			_ = j.temporal.TerminateWorkflow(parting, options.ID, "", "the job was stopped")
			done()
			return nil
		}
		if _, ended := errors.AsType[*temporal.WorkflowExecutionError](err); ended {
			return errors.New(causeOf(err))
		}
		if left = j.unfinished(left); len(left) > 0 {
			time.Sleep(pollEvery)
		}
	}
	return nil
}

// workflowOf returns the ID of the workflow for a shard's batch.
func (j job) workflowOf(a assignment) string {
	first, last := j.shards[(a.Number-1)/workflowShards*workflowShards], j.shards[len(j.shards)-1]
	return "planner-" + hashOf([]byte(j.options.Queue), []byte(first.result()), []byte(last.result()))[:32]
}
