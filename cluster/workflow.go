package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// The names under which Temporal knows the workflow and its activity.
const workflowName, activityName = "planner.Map", "planner.Shard"

// assignment is one shard of a job.
type assignment struct {
	// Release is the digest of the source that the job was built from.
	Release string
	// Kind says what the file named Task holds.
	Kind, Task string
	// Number counts from 1 to Of. Input names the shard's file, if it has one.
	Number, Of int
	Input      string
}

func (a assignment) String() string {
	return fmt.Sprintf("shard %d of %d of %s task %.8s", a.Number, a.Of, a.Kind, a.Task)
}

// result returns the name of the shard's result.
func (a assignment) result() string {
	return hashOf(fmt.Appendln(nil, a.Release, a.Kind, a.Task, a.Number, a.Input))
}

const (
	// workflowShards keeps a workflow within Temporal's limit of 2,000 pending activities.
	workflowShards = 1000
	longestShard   = 7 * 24 * time.Hour
)

// mapShards is the workflow: it has each shard done, and fails as soon as one cannot be.
func mapShards(ctx workflow.Context, all []assignment, workerTimeout time.Duration) (failure error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: longestShard, HeartbeatTimeout: workerTimeout,
		// Attempts are not limited here, where a refusal would count as one; see record.
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: 250 * time.Millisecond, BackoffCoefficient: 1},
	})
	finished := workflow.NewSelector(ctx)
	for _, a := range all {
		finished.AddFuture(workflow.ExecuteActivity(ctx, activityName, a), func(f workflow.Future) {
			if err := f.Get(ctx, nil); err != nil {
				failure = temporal.NewApplicationError(fmt.Sprintf("%s: %s", a, causeOf(err)), "")
			}
		})
	}
	for left := len(all); left > 0 && failure == nil; left-- {
		finished.Select(ctx)
	}
	return cmp.Or(ctx.Err(), failure)
}

// causeOf returns what went wrong, without Temporal's wrapping.
func causeOf(err error) string {
	if fault, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return fault.Message()
	}
	return err.Error()
}
