package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/planner/cluster"
	"example.com/planner/cmd/internal/cli"
	"example.com/planner/cmd/internal/command"
	"example.com/planner/compare"
	"example.com/planner/planner"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

func init() {
	for _, name := range []string{"solve", "collect", "compare"} {
		cmd, _, err := command.Root().Find([]string{name})
		cobra.CheckErr(err)
		command.Root().RemoveCommand(cmd)
		cmd.GroupID = "" // the sections are those of planner's help
		root.AddCommand(spread(cmd))
	}
}

// spread makes one of planner's commands hand its work to the cluster.
func spread(cmd *cobra.Command) *cobra.Command {
	var to connection
	to.flags(cmd)
	cmd.Flags().DurationVar(&to.options.Patience, "patience", cluster.DefaultPatience,
		"how long to wait while the server or all workers are away")
	cmd.Flags().DurationVar(&to.options.WorkerTimeout, "worker-timeout", cluster.DefaultWorkerTimeout,
		"how long a worker may be silent before its shard goes to another")
	cmd.Example = strings.ReplaceAll(cmd.Example, "planner "+cmd.Name(), "planner-cluster "+cmd.Name()+" --shared work")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if min(to.options.Patience, to.options.WorkerTimeout) < time.Second {
			return cli.Usagef("--patience and --worker-timeout must be at least 1s")
		}
		c, err := to.dial(cmd)
		if err != nil {
			return err
		}
		defer c.Close()
		if workers, err := c.Workers(cmd.Context()); err == nil && workers == 0 {
			cli.Warnf(cmd, "no worker has joined the task queue %q yet; start one with planner-cluster worker", to.options.Queue)
		}
		r := &remote{cluster: c}
		cmd.SetContext(command.WithRemote(cmd.Context(), r))
		err = run(cmd, args)
		switch {
		case err != nil || r.mapper == nil:
		case r.mapper.Shards() == 0:
			cli.Warnf(cmd, "the log fits in memory, so no worker was needed; --sample-runs sets that limit")
		case r.mapper.ReadHere():
			cli.Warnf(cmd, "the shards were made on this machine; workers make them only of a large Arrow or Parquet "+
				"file in the shared folder, with a run column and no copies of runs")
		}
		return err
	}
	return cmd
}

// remote is a cluster as the commands see it.
type remote struct {
	cluster *cluster.Cluster
	mapper  *cluster.Mapper
}

func (r *remote) NewMapper() planner.Mapper {
	r.mapper = r.cluster.NewMapper()
	return r.mapper
}

func (r *remote) Collect(name string, set map[string]float64, o system.CollectOptions) (trajectory.Source, error) {
	return r.cluster.Collect(cluster.Simulator{Name: name, Set: set}, o)
}

func (r *remote) Compare(
	ctx context.Context, name string, set map[string]float64, chosen []compare.Method, o compare.Options,
) (*compare.Result, error) {
	return r.cluster.Compare(ctx, cluster.Simulator{Name: name, Set: set}, chosen, o)
}
