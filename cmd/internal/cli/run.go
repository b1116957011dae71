// Package cli holds what every command shares: exit codes, output for people and
// for programs, whole-or-nothing files, progress and Ctrl-C.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/heap"
	"example.com/planner/internal/progress"
)

// Exit statuses.
const (
	ExitFault       = 1
	ExitUsage       = 2
	ExitInfeasible  = 3
	ExitInterrupted = 130
)

// NewRoot returns a root command with the flags that all its subcommands take.
// Subcommands use RunE, and take no positional arguments unless they set Args.
func NewRoot(name, short, long string) *cobra.Command {
	root := &cobra.Command{
		Use: name, Short: short, Long: long, Version: version(),
		SilenceErrors: true, SilenceUsage: true,
	}
	flags := root.PersistentFlags()
	flags.Bool("json", false, "print one JSON document in place of the summary")
	flags.Bool("quiet", false, "show no progress")
	threads := flags.Uint16("threads", 0, "most threads to use (default: all cores); results do not depend on it")
	root.PersistentPreRun = func(*cobra.Command, []string) { runtime.GOMAXPROCS(int(*threads)) }
	return root
}

// Main runs the process's command line and exits. Ctrl-C cancels the command's
// context; a second one ends the process at once.
func Main(root *cobra.Command) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(Run(ctx, root, os.Args[1:], os.Stdout, os.Stderr))
}

// Run executes one command line and returns its exit status. Flags keep their
// values, so a root is run once.
func Run(ctx context.Context, root *cobra.Command, args []string, stdout, stderr io.Writer) int {
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	started := false
	prepare(root, &started)
	cmd, err := root.ExecuteContextC(ctx)
	var infeasible interface{ Infeasible() bool }
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		root.PrintErrf("%s: interrupted\n", root.Name())
		return ExitInterrupted
	case !started || errors.As(err, new(usageError)):
		root.PrintErrf("%s: %v\nSee '%s --help'.\n", root.Name(), err, cmd.CommandPath())
		return ExitUsage
	}
	if data := cmd.Flags().Lookup("data"); data != nil && data.Changed && errors.As(err, new(interface{ InData() })) {
		err = fmt.Errorf("%s: %w", data.Value, err)
	}
	root.PrintErrf("%s: %v\n", root.Name(), err)
	if errors.As(err, &infeasible) && infeasible.Infeasible() {
		return ExitInfeasible
	}
	return ExitFault
}

// prepare gives each command its progress bar, and notes when one starts: any
// error before that is cobra's complaint about the command line.
func prepare(cmd *cobra.Command, started *bool) {
	for _, sub := range cmd.Commands() {
		prepare(sub, started)
	}
	run := cmd.RunE
	if run == nil {
		return
	}
	if cmd.Args == nil {
		cmd.Args = noArguments
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		*started = true
		if err := checkNotEmpty(cmd); err != nil {
			return err
		}
		if err := CheckOutputs(cmd); err != nil {
			return err
		}
		if cmd.Flags().Changed("data") {
			heap.Reserve()
		}
		if quiet, _ := cmd.Flags().GetBool("quiet"); !quiet {
			meter := newMeter(cmd.ErrOrStderr())
			defer meter.clear()
			cmd.SetContext(progress.With(context.WithValue(cmd.Context(), meterKey{}, meter), meter.report))
		}
		return run(cmd, args)
	}
}
