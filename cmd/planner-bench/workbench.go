package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/problem"
)

// workbench runs the planner program, and its peers, in a temporary folder.
type workbench struct {
	program, python, peers, folder string
	// env is added to the program's environment.
	env []string
	// input is its standard input.
	input []byte
}

func (w *workbench) flags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&w.program, "planner", "planner", "the program to time")
}

func (w *workbench) peerFlags(cmd *cobra.Command, script, packages string) {
	cmd.Flags().StringVar(&w.python, "python", "python3", "a Python that has "+packages)
	cmd.Flags().StringVar(&w.peers, "peers", "", "the folder of "+script)
}

// A measurement returns a table whose first row is its header.
type measurement func(context.Context) ([][]string, error)

// report makes the folder, and prints the tables of the measurements.
func (w *workbench) report(cmd *cobra.Command, measurements ...measurement) (err error) {
	w.folder, err = os.MkdirTemp("", "planner-bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(w.folder) }() // the figures do not depend on it
	tables := make([][][]string, len(measurements))
	for i, measure := range measurements {
		tables[i], err = measure(cmd.Context())
		if err != nil {
			return err
		}
	}
	return cli.Print(cmd, tables, func(out *strings.Builder) {
		for _, table := range tables {
			cli.Table(out, table)
			fmt.Fprintln(out)
		}
	})
}

func (w *workbench) path(name string) string { return filepath.Join(w.folder, name) }

// write makes a file in the folder, and returns its path.
func (w *workbench) write(name, text string) (string, error) {
	return w.path(name), os.WriteFile(w.path(name), []byte(text), 0o600)
}

// writeProblem is write for a problem.
func (w *workbench) writeProblem(name string, p *problem.Problem) (string, error) {
	text, err := p.YAML()
	if err != nil {
		return "", err
	}
	return w.write(name, text)
}

// usage is what a run of the program took.
type usage struct {
	wall, processor time.Duration
	mebibytes       int64
}

func millisecondsOf(d time.Duration) string { return fmt.Sprintf("%.1f", 1e3*d.Seconds()) }

// call runs the program, and decodes what it prints unless into is nil.
func (w *workbench) call(ctx context.Context, into any, args ...string) (usage, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, w.program, append(args, "--json", "--quiet")...)
	cmd.Stdin, cmd.Stderr, cmd.Env = bytes.NewReader(w.input), &stderr, append(os.Environ(), w.env...)
	began := time.Now()
	out, err := cmd.Output()
	if err != nil {
		return usage{}, fmt.Errorf("%v: %w: %s", cmd, err, &stderr)
	}
	state := cmd.ProcessState
	spent := usage{
		wall: time.Since(began), processor: state.UserTime() + state.SystemTime(),
		mebibytes: state.SysUsage().(*syscall.Rusage).Maxrss >> 10,
	}
	if into == nil {
		return spent, nil
	}
	return spent, json.Unmarshal(out, into)
}

// fastest returns the quickest of several turns of a job.
func fastest(ctx context.Context, turns int, job timer) (best usage, _ error) {
	for turn := range max(turns, 1) {
		spent, err := job(ctx)
		if err != nil {
			return best, err
		}
		if turn == 0 || spent.wall < best.wall {
			best = spent
		}
	}
	return best, nil
}

// peer runs a peer's script, and returns the number that it prints first.
func (w *workbench) peer(ctx context.Context, script string, args ...string) (printed float64, _ error) {
	cmd := exec.CommandContext(ctx, w.python, append([]string{filepath.Join(w.peers, script)}, args...)...)
	cmd.Stderr = os.Stderr
	out, runErr := cmd.Output() // a peer that finds no plan still prints its time
	if _, err := fmt.Sscan(string(out), &printed); err != nil {
		return 0, fmt.Errorf("%v: %w; check --python and --peers", cmd, cmp.Or(runErr, err))
	}
	return printed, nil
}
