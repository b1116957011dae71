package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type declined struct{ error }

func (declined) Infeasible() bool { return true }

func TestExitStatuses(t *testing.T) {
	for _, c := range []struct {
		args   string
		err    error
		status int
		stdout string
	}{
		{"work --in x", nil, 0, "done\n"},
		{"work --in x --json", nil, 0, "7\n"},
		{"work --in x", errors.New("bad file"), ExitFault, ""},
		{"work --in x", Usagef("bad flag"), ExitUsage, ""},
		{"work --in x", fmt.Errorf("wrapped: %w", declined{errors.New("too risky")}), ExitInfeasible, ""},
		{"work --in x", context.Canceled, ExitInterrupted, ""},
		{"work", nil, ExitUsage, ""},
		{"work --in x stray", nil, ExitUsage, ""},
		{"work --in=", nil, ExitUsage, ""},
		{"wrok", nil, ExitUsage, ""},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		work := &cobra.Command{Use: "work", RunE: func(cmd *cobra.Command, _ []string) error {
			if errors.Is(c.err, context.Canceled) {
				cancel()
			}
			if c.err != nil {
				return c.err
			}
			return Print(cmd, 7, func(w *strings.Builder) { w.WriteString("done\n") })
		}}
		work.Flags().String("in", "", "")
		Require(work, "in")
		root := NewRoot("tool", "", "")
		root.AddCommand(work)
		var stdout, stderr strings.Builder
		assert.Equal(t, c.status, Run(ctx, root, strings.Fields(c.args), &stdout, &stderr), c.args)
		assert.Equal(t, c.stdout, stdout.String())
		assert.Equal(t, c.status != 0, stderr.Len() > 0)
		cancel()
	}
}

func TestFailedWriteKeepsTheOldFileAndLeavesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	write := func(text string, fail error) error {
		return WriteFile(path, func(w io.Writer) error {
			_, err := io.WriteString(w, strings.Repeat(text, 1<<16))
			return errors.Join(err, fail)
		})
	}
	require.NoError(t, write("old", nil))
	require.Error(t, write("new", errors.New("disk full")))
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "old", string(data[:3]))
	left, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, left, 1)
	assert.ErrorContains(t, CheckOutput(path, path), "also an input")
	assert.ErrorContains(t, CheckOutput(path+"/missing/out"), "no folder")
}

func TestTableKeepsTextWithinItsCell(t *testing.T) {
	var text strings.Builder
	Table(&text, [][]string{{"name", "n"}, {"é|b\nc", "1"}})
	assert.Equal(t, "| name    | n |\n|---------|---|\n| é\\|b\\nc | 1 |\n", text.String())
}

func TestOneFailedFileLeavesNoneWritten(t *testing.T) {
	folder := t.TempDir()
	file := func(name string, err error) File {
		return File{filepath.Join(folder, name), func(io.Writer) error { return err }}
	}
	require.Error(t, WriteFiles(file("first", nil), file("second", errors.New("disk full")), file("third", nil)))
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Empty(t, left)
}
