package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	source "example.com/planner"
	"example.com/planner/system"
)

// A kind of job turns a task and the index of a shard, with its bytes if it has any, into a result.
type kind func(ctx context.Context, shared folder, task []byte, index int, shard []byte) ([]byte, error)

var kinds = map[string]kind{"read": readPart, "solve": solveShard, "collect": collectShard, "compare": compareShard}

// record is what became of a shard's earlier attempts. Heartbeats carry it, and Temporal hands it to the next attempt.
type record struct {
	// Lost counts the attempts that began and never reported back.
	Lost int
	// Refusals holds, by worker, why it could not do the shard as it is set up.
	Refusals map[string]string
}

const (
	// mostLost ends a job whose shard keeps bringing its workers down.
	mostLost = 8
	// refusalPause holds the slot of a worker that refuses a shard, so that the others get the rest of the queue.
	refusalPause = time.Second
	// beatsPerTimeout lets a worker pause for 7/8 of its timeout and keep its shard.
	beatsPerTimeout = 8
)

// errMismatch marks a worker whose code or files are not the job's.
var errMismatch = errors.New("the worker differs from the job")

// misconfigured reports whether an error lies with the worker, so that another may do better.
func misconfigured(err error) bool {
	_, filing := errors.AsType[*fs.PathError](err)
	lacking := errors.Is(err, exec.ErrNotFound) || errors.Is(err, system.ErrNoMuJoCo)
	return filing || lacking || errors.Is(err, errMismatch)
}

// attempt is the activity.
func (w shardWorker) attempt(ctx context.Context, a assignment) error {
	if w.folder.hasResult(a.result()) { // a worker was lost between finishing and saying so
		return nil
	}
	past := record{Refusals: map[string]string{}}
	_ = activity.GetHeartbeatDetails(ctx, &past) // a first attempt has none
	if past.Lost >= mostLost {
		message := fmt.Sprintf("its worker was lost in each of %d attempts; look at the workers' memory", past.Lost)
		return temporal.NewNonRetryableApplicationError(message, "", nil)
	}
	delete(past.Refusals, w.name)

	began := time.Now()
	w.tell(Event{Shard: a.String(), State: "started"})
	err := w.beating(ctx, record{past.Lost + 1, past.Refusals}, func(ctx context.Context) error { return w.do(ctx, a) })
	if err == nil {
		w.tell(Event{Shard: a.String(), State: "finished", Seconds: time.Since(began).Seconds()})
		return nil
	}
	w.tell(Event{a.String(), "failed", time.Since(began).Seconds(), err.Error()})
	switch {
	case ctx.Err() != nil || errors.Is(err, context.Canceled): // the worker was stopped, or the shard taken from it
		return temporal.NewApplicationError(err.Error(), "")
	case misconfigured(err):
		past.Refusals[w.name] = err.Error()
		_ = w.beating(ctx, past, pause)
		return temporal.NewApplicationError(err.Error(), "")
	}
	return temporal.NewNonRetryableApplicationError(err.Error(), "", nil)
}

func pause(context.Context) error {
	time.Sleep(refusalPause)
	return nil
}

// beating runs work while it tells the server that the attempt lives, and cancels it once the server has given the
// attempt up. It goes past activity.RecordHeartbeat, which holds beats back for 0.8 of their timeout or, if that
// throttle is shortened, cancels the attempt when the server takes a second to answer.
func (w shardWorker) beating(ctx context.Context, r record, work func(context.Context) error) error {
	info := activity.GetInfo(ctx)
	ctx, stop := context.WithCancel(ctx)
	beat := func() {
		err := w.temporal.RecordActivityHeartbeat(ctx, info.TaskToken, r)
		if _, gone := errors.AsType[*serviceerror.NotFound](err); gone || temporal.IsCanceledError(err) {
			stop()
		}
	}
	beat() // before the work, which may bring the worker down at once
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for {
			select {
			case <-time.After(info.HeartbeatTimeout / beatsPerTimeout):
				beat()
			case <-ctx.Done():
				return
			}
		}
	}()
	err := work(ctx)
	stop()
	<-ended
	return err
}

func (w shardWorker) do(ctx context.Context, a assignment) error {
	if a.Release != source.Digest() {
		return fmt.Errorf("%w: its source has the digest %s and the job's %s; build both from the same source",
			errMismatch, source.Digest(), a.Release)
	}
	task, err := w.folder.get(tasks, a.Task)
	var shard []byte
	if err == nil && a.Input != "" {
		shard, err = w.folder.get(shards, a.Input)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; give every worker the folder that the job uses, and run the job again", err)
	} else if err != nil {
		return fmt.Errorf("%w; run the job again, which rewrites that file and keeps the finished shards", err)
	}
	result, err := kinds[a.Kind](ctx, w.folder, task, a.Number-1, shard)
	if err != nil {
		return err
	}
	return w.folder.putResult(a.result(), result)
}
