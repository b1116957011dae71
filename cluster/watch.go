package cluster

import (
	"context"
	"fmt"
	"maps"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"example.com/planner/internal/progress"
)

// watch reports progress until the context ends. While no shard finishes it looks for the cause, and returns
// it if every worker refuses the job, or if none has shown a sign of life for the length of Patience.
func (j job) watch(ctx context.Context) error {
	left := j.shards
	alive, looked := time.Now(), time.Now()
	for {
		before := len(left)
		left = j.unfinished(left)
		progress.Report(ctx, "shards on the workers", len(j.shards)-len(left), len(j.shards))
		if len(left) < before {
			alive, looked = time.Now(), time.Now()
		}
		if len(left) > 0 && time.Since(looked) > min(j.options.WorkerTimeout, j.options.Patience) {
			if err := j.refusal(ctx, left[0]); err != nil {
				return fmt.Errorf("%s: %w", left[0], err)
			}
			absence := j.absence(ctx, left[0])
			looked = time.Now()
			if absence == nil {
				alive = looked
			} else if looked.Sub(alive) > j.options.Patience {
				return fmt.Errorf("%s is still not done, and nothing has happened for %v: %w; "+
					"run the job again, which keeps the finished shards", left[0], j.options.Patience, absence)
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pollEvery):
		}
	}
}

// answerLimit bounds one question to the server, or through it to a worker.
func (j job) answerLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, j.options.WorkerTimeout+stickyTimeout)
}

// absence returns nil if a worker lives. Even one whose slots are all taken by another job answers a query.
func (j job) absence(ctx context.Context, a assignment) error {
	ctx, done := j.answerLimit(ctx)
	defer done()
	if _, err := j.temporal.DescribeWorkflow(ctx, j.workflowOf(a), ""); err != nil {
		return fmt.Errorf("the server at %s does not answer for it (%w)", j.options.Temporal.HostPort, err)
	}
	if _, err := j.temporal.QueryWorkflow(ctx, j.workflowOf(a), "", client.QueryTypeStackTrace); err != nil {
		return fmt.Errorf("no worker has taken it; start planner-cluster worker with this shared folder "+
			"and the task queue %q", j.options.Queue)
	}
	return nil
}

// refusal returns a worker's reason if all of them have refused shards of a's batch, and none is at work on one.
// It leaves a silent server to absence.
func (j job) refusal(ctx context.Context, a assignment) error {
	ctx, done := j.answerLimit(ctx)
	defer done()
	state, err := j.temporal.DescribeWorkflow(ctx, j.workflowOf(a), "")
	if err != nil {
		return nil
	}
	reasons := map[string]string{}
	for _, pending := range state.RawResponse.GetPendingActivities() {
		var r record
		_ = converter.GetDefaultDataConverter().FromPayloads(pending.HeartbeatDetails, &r) // an untried shard has none
		if pending.State == enums.PENDING_ACTIVITY_STATE_STARTED && r.Refusals[pending.LastWorkerIdentity] == "" {
			return nil
		}
		maps.Copy(reasons, r.Refusals)
	}
	// Busy workers stop asking for shards, but not for workflows.
	queue, err := j.temporal.DescribeTaskQueue(ctx, j.options.Queue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	if err != nil || len(queue.Pollers) == 0 {
		return nil
	}
	for _, worker := range queue.Pollers {
		if reasons[worker.Identity] == "" {
			return nil
		}
	}
	first := queue.Pollers[0].Identity
	return fmt.Errorf("no worker can do it; %s says: %s", first, reasons[first])
}
