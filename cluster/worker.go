package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"example.com/planner/internal/progress"
)

// A kind of job turns a task and the index of a shard, with its bytes if it has any, into a result.
type kind func(ctx context.Context, task []byte, index int, shard []byte) ([]byte, error)

var kinds = map[string]kind{"solve": solveShard, "collect": collectShard, "compare": compareShard}

// Event says what a worker is doing.
type Event struct {
	// Shard describes the shard, and State is "started", "finished" or "failed".
	Shard string `json:"shard"`
	State string `json:"state"`
	// Seconds is the time since it was started.
	Seconds float64 `json:"seconds"`
	Error   string  `json:"error,omitempty"`
}

// Work does up to slots shards at a time, each on all cores, until the context ends.
// It outlasts restarts of the server. tell must be safe for concurrent use.
func (c *Cluster) Work(ctx context.Context, slots int, tell func(Event)) error {
	if slots < 1 {
		return fmt.Errorf("a worker needs at least one slot, not %d", slots)
	}
	fatal := make(chan error, 1)
	w := worker.New(c.temporal, c.options.Queue, worker.Options{
		MaxConcurrentActivityExecutionSize: slots, BackgroundActivityContext: progress.With(ctx, nil),
		DisableEagerActivities:       true,                                                   // they would all go to the worker that runs the workflow
		StickyScheduleToStartTimeout: 2 * time.Second, DeadlockDetectionTimeout: time.Minute, // the shards keep every core busy
		OnFatalError: func(err error) { fatal <- err },
	})
	w.RegisterWorkflowWithOptions(mapShards, workflow.RegisterOptions{Name: workflowName})
	w.RegisterActivityWithOptions(func(ctx context.Context, a assignment) error { return c.attempt(ctx, a, tell) }, activity.RegisterOptions{Name: activityName})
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

// attempt is the activity.
func (c *Cluster) attempt(ctx context.Context, a assignment, tell func(Event)) error {
	if c.folder.hasResult(a.result()) { // a worker was lost between finishing and saying so
		return nil
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go heartbeat(ctx)
	began := time.Now()
	tell(Event{Shard: a.String(), State: "started"})
	err := c.do(ctx, a)
	if err == nil {
		tell(Event{Shard: a.String(), State: "finished", Seconds: time.Since(began).Seconds()})
		return nil
	}
	tell(Event{a.String(), "failed", time.Since(began).Seconds(), err.Error()})
	if _, filing := errors.AsType[*fs.PathError](err); filing || ctx.Err() != nil {
		return temporal.NewApplicationError(err.Error(), "") // a shared folder may lag, and another worker may do better
	}
	return temporal.NewNonRetryableApplicationError(err.Error(), "", nil)
}

func heartbeat(ctx context.Context) {
	ticks := time.NewTicker(activity.GetInfo(ctx).HeartbeatTimeout / 8)
	defer ticks.Stop()
	for {
		select {
		case <-ticks.C:
			activity.RecordHeartbeat(ctx)
		case <-ctx.Done():
			return
		}
	}
}

func (c *Cluster) do(ctx context.Context, a assignment) error {
	if a.Release != release() || kinds[a.Kind] == nil {
		return fmt.Errorf("a worker is of release %s and the job of %s; run the same one everywhere", release(), a.Release)
	}
	task, err := c.folder.get(tasks, a.Task)
	var shard []byte
	if err == nil && a.Input != "" {
		shard, err = c.folder.get(shards, a.Input)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; give every worker the folder that the job uses, and run the job again", err)
	} else if err != nil {
		return fmt.Errorf("%w; run the job again, which rewrites that file and keeps the finished shards", err)
	}
	result, err := kinds[a.Kind](ctx, task, a.Number-1, shard)
	if err != nil {
		return err
	}
	return c.folder.putResult(a.result(), result)
}
