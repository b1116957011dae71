package cluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"example.com/planner/internal/progress"
)

// Event says what a worker is doing.
type Event struct {
	// Shard describes the shard, and State is "started", "finished" or "failed".
	Shard string `json:"shard"`
	State string `json:"state"`
	// Seconds is the time since it was started.
	Seconds float64 `json:"seconds"`
	Error   string  `json:"error,omitempty"`
}

// shardWorker does shards under a name that no other has.
type shardWorker struct {
	*Cluster
	name string
	tell func(Event)
}

// stickyTimeout is how long the server waits for the worker that last ran a workflow, before it asks any other.
const stickyTimeout = 2 * time.Second

// Work does up to slots shards at a time, each on all cores, until the context ends.
// It outlasts restarts of the server. tell must be safe for concurrent use.
func (c *Cluster) Work(ctx context.Context, slots int, tell func(Event)) error {
	if slots < 1 {
		return fmt.Errorf("a worker needs at least one slot, not %d", slots)
	}
	host, _ := os.Hostname() // only for people; the random part keeps containers of one name apart
	self := shardWorker{c, fmt.Sprintf("%d@%s@%.6s", os.Getpid(), host, rand.Text()), tell}
	fatal := make(chan error, 1)
	w := worker.New(c.temporal, c.options.Queue, worker.Options{
		Identity:                           self.name,
		MaxConcurrentActivityExecutionSize: slots,
		BackgroundActivityContext:          progress.With(ctx, nil),
		DisableEagerActivities:             true, // they would all go to the worker that runs the workflow
		StickyScheduleToStartTimeout:       stickyTimeout,
		DeadlockDetectionTimeout:           time.Minute, // the shards keep every core busy
		OnFatalError:                       func(err error) { fatal <- err },
	})
	w.RegisterWorkflowWithOptions(mapShards, workflow.RegisterOptions{Name: workflowName})
	w.RegisterActivityWithOptions(self.attempt, activity.RegisterOptions{Name: activityName})
	if err := w.Start(); err != nil {
		return err
	}
	defer w.Stop()
	select {
	case <-ctx.Done():
		return nil
	case err := <-fatal:
		return err
	}
}
