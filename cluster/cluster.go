// Package cluster spreads the work on a large log, the simulation of one, and a comparison
// of methods over the workers of a Temporal service.
//
// Temporal carries only the names of files. Shards, tasks and results pass through a folder that
// all share, and are checked against their SHA-256. A result's name follows from what it was made
// of, so whatever stops, no shard that has its result is done again.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
)

// Defaults of Options.
const (
	DefaultAddress       = "127.0.0.1:7233"
	DefaultQueue         = "planner"
	DefaultPatience      = 10 * time.Minute
	DefaultWorkerTimeout = 15 * time.Second
)

// Options say how to reach the others.
type Options struct {
	// Temporal holds the address, the namespace and TLS. By default it is DefaultAddress, and logs nothing.
	Temporal client.Options
	// Queue is the task queue; default DefaultQueue.
	Queue string
	// Shared is the folder that all share, as this machine names it. It is required.
	Shared string
	// Patience is how long a job waits while the server or all workers are away; default DefaultPatience.
	Patience time.Duration
	// WorkerTimeout is how long a worker may be silent before its shard goes to another; default DefaultWorkerTimeout.
	WorkerTimeout time.Duration
}

// Cluster is a connection to the service, for handing out work or for doing it.
type Cluster struct {
	options  Options
	temporal client.Client
	folder   folder
}

// Dial connects. Close the cluster after use.
func Dial(ctx context.Context, o Options) (*Cluster, error) {
	if o.Patience < 0 || o.WorkerTimeout < 0 {
		return nil, errors.New("the patience and the worker timeout must be positive")
	}
	o.Temporal.HostPort, o.Queue = cmp.Or(o.Temporal.HostPort, DefaultAddress), cmp.Or(o.Queue, DefaultQueue)
	o.Patience, o.WorkerTimeout = cmp.Or(o.Patience, DefaultPatience), cmp.Or(o.WorkerTimeout, DefaultWorkerTimeout)
	if o.Temporal.Logger == nil {
		o.Temporal.Logger = log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	}
	shared, err := openFolder(o.Shared)
	if err != nil {
		return nil, err
	}
	temporal, err := client.DialContext(ctx, o.Temporal)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal at %s (%w); start it with `temporal server start-dev`, "+
			"or correct the address and the TLS settings", o.Temporal.HostPort, err)
	}
	c := &Cluster{o, temporal, shared}
	if _, err := c.Workers(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close ends the connection.
func (c *Cluster) Close() { c.temporal.Close() }

// Workers counts the workers that the server has heard from in the last few minutes, busy ones included.
func (c *Cluster) Workers(ctx context.Context) (int, error) {
	queue, err := c.temporal.DescribeTaskQueue(ctx, c.options.Queue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	if err != nil {
		address := c.options.Temporal.HostPort
		return 0, fmt.Errorf("asking Temporal at %s about the task queue %q: %w", address, c.options.Queue, err)
	}
	return len(queue.Pollers), nil
}
