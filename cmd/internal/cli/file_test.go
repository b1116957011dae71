package cli

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func writing(text string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}
}

// redirect opens a file in place of a standard stream, as a shell does.
func redirect(t *testing.T, stream **os.File, path string, flag int) {
	file, err := os.OpenFile(path, flag, 0)
	require.NoError(t, err)
	before := *stream
	*stream = file
	t.Cleanup(func() {
		*stream = before
		require.NoError(t, file.Close())
	})
}

func TestNoOutputReplacesWhatIsRead(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("logs", 0o755))
	require.NoError(t, os.Mkdir("linked", 0o755))
	require.NoError(t, os.Symlink("../logs", "linked/may"))
	require.NoError(t, WriteFile("logs/a.csv", writing("x,u\n1,2\n")))
	require.NoError(t, WriteFile("logs/policy.json", writing("{}")))
	redirect(t, &os.Stdin, "logs/a.csv", os.O_RDONLY)
	for _, input := range []string{"logs/a.csv", "logs", "logs/*.csv", "linked", "-"} {
		assert.ErrorContains(t, CheckOutput("logs/a.csv", input), "also an input", input)
		assert.NoError(t, CheckOutput("logs/policy.json", input), input)
	}
}

func TestStandardOutputIsWrittenToAndHoldsOnlyTheFile(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, WriteFile("all.txt", writing("before\n")))
	redirect(t, &os.Stdout, "all.txt", os.O_WRONLY|os.O_APPEND)
	require.NoError(t, os.Symlink("all.txt", "stdout"))
	require.NoError(t, WriteFile("stdout", writing("table\n")))

	cmd := &cobra.Command{}
	cmd.SetContext(t.Context())
	cmd.SetErr(io.Discard)
	cmd.Flags().String("out", "", "")
	require.NoError(t, cmd.Flags().Set("out", "stdout"))
	require.NoError(t, Print(cmd, nil, func(w *strings.Builder) { w.WriteString("summary\n") }))
	text, err := os.ReadFile("all.txt")
	require.NoError(t, err)
	assert.Equal(t, "before\ntable\n", string(text))
}

func TestACopyIsNoMoreReadableThanItsLog(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, WriteFile("log.csv", writing("x,u\n1,2\n")))
	for log, want := range map[os.FileMode]os.FileMode{0o644: 0o644, 0o640: 0o600, 0o600: 0o600} {
		require.NoError(t, WriteFile("model", writing("old")))
		require.NoError(t, os.Chmod("model", 0o644))
		require.NoError(t, os.Chmod("log.csv", log))
		require.NoError(t, WriteCopy("model", "*.csv", writing("new")))
		info, err := os.Stat("model")
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode())
	}
}
