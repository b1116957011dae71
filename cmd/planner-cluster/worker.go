package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"example.com/planner/cluster"
	"example.com/planner/cmd/internal/cli"
)

func init() {
	var (
		to    connection
		slots int
	)
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Do shards of the jobs on a task queue, until stopped",
		Long: `Worker does shards until it is stopped, which is safe at any time. It prints a line
as each starts and ends, or a line of JSON with --json. It listens on no port.`,
		Example: "  planner-cluster worker --shared /mnt/work --address temporal.example.com:7233 --tls",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if slots < 1 {
				return cli.Usagef("--slots must be at least 1")
			}
			c, err := to.dial(cmd)
			if err != nil {
				return err
			}
			defer c.Close()
			var printing sync.Mutex
			return c.Work(cmd.Context(), slots, func(e cluster.Event) {
				printing.Lock()
				defer printing.Unlock()
				_ = printEvent(cmd, e) // the work does not depend on its log
			})
		},
	}
	to.flags(cmd)
	cmd.Flags().IntVar(&slots, "slots", 2, "shards at a time; they share the cores")
	root.AddCommand(cmd)
}

func printEvent(cmd *cobra.Command, e cluster.Event) error {
	if cli.JSON(cmd) {
		return json.NewEncoder(cmd.OutOrStdout()).Encode(e)
	}
	return cli.Print(cmd, nil, func(w *strings.Builder) {
		if fmt.Fprintf(w, "%s %s", e.State, e.Shard); e.Seconds > 0 {
			fmt.Fprintf(w, " after %.3f s", e.Seconds)
		}
		if e.Error != "" {
			fmt.Fprintf(w, ": %s", e.Error)
		}
		w.WriteString("\n")
	})
}
