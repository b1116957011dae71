package cli

import (
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// File is an output and what writes it. One with an empty path was not asked for.
type File struct {
	Path  string
	Write func(w io.Writer) error
}

// CheckOutputs is CheckOutput for several paths, which must also differ from each other.
func CheckOutputs(paths []string, inputs ...string) error {
	seen := map[string]bool{}
	for _, path := range paths {
		if path == "" {
			continue
		}
		if err := CheckOutput(path, inputs...); err != nil {
			return err
		}
		absolute, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		if seen[absolute] {
			return Usagef("two outputs are named %s; give each a name of its own", path)
		}
		seen[absolute] = true
	}
	return nil
}

// WriteFiles writes all files or none: no path changes until every file's bytes have been accepted.
func WriteFiles(files ...File) error {
	if len(files) == 0 {
		return nil
	}
	first, rest := files[0], files[1:]
	if first.Path == "" {
		return WriteFiles(rest...)
	}
	return WriteFile(first.Path, func(w io.Writer) error {
		// w is buffered already, so this flushes it: a full disk shows before the rest are renamed.
		if err := writeBuffered(w, first.Write); err != nil {
			return err
		}
		return WriteFiles(rest...)
	})
}

// resultStream is standard output, unless a flag sends a file there, which the result would then spoil.
func resultStream(cmd *cobra.Command) io.Writer {
	out := cmd.OutOrStdout()
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if path := flag.Value.String(); path != os.DevNull && isOpenAs(path, os.Stdout) {
			out = cmd.ErrOrStderr()
		}
	})
	return out
}
