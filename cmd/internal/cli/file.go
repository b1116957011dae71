package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// isOpenAs reports whether a path, such as /dev/stdout, leads to the same place as an open file.
func isOpenAs(path string, file *os.File) bool {
	named, err := os.Stat(path)
	open, fault := file.Stat()
	return err == nil && fault == nil && os.SameFile(named, open)
}

// WriteFile writes a file whole or not at all: path changes only once write has succeeded.
func WriteFile(path string, write func(w io.Writer) error) error { return WriteCopy(path, "", write) }

// Text returns what writes a text.
func Text(text string) func(w io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}
}

// WriteCopy is WriteFile for a file that holds the data of a log. Unless everyone may read that log, only its owner may
// read the file.
func WriteCopy(path, log string, write func(w io.Writer) error) error {
	const everyone, owner = 0o044, 0o600
	if err := CheckOutput(path); err != nil {
		return err
	}
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if isOpenAs(path, stream) {
			return writeBuffered(stream, write)
		}
	}
	existing, err := os.Stat(path)
	if err == nil && (!existing.Mode().IsRegular() || strings.HasPrefix(path, "/dev/fd/")) {
		return writeDevice(path, write)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	options := []renameio.Option{renameio.WithPermissions(0o666), renameio.WithExistingPermissions()}
	isPrivate := func(info os.FileInfo) bool { return info.Mode()&everyone != everyone }
	if slices.ContainsFunc(filesOf([]string{log}), isPrivate) {
		options = []renameio.Option{renameio.WithPermissions(owner)}
	}
	file, err := renameio.NewPendingFile(path, append(options, renameio.WithTempDir(filepath.Dir(path)))...)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	defer func() { _ = file.Cleanup() }()
	if err := writeBuffered(file, write); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// writeDevice writes to a pipe, a device or an open descriptor in place, since a rename would replace it.
func writeDevice(path string, write func(w io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return errors.Join(writeBuffered(file, write), file.Close())
}

func writeBuffered(w io.Writer, write func(w io.Writer) error) error {
	const bufferBytes = 64 << 10
	buffer := bufio.NewWriterSize(w, bufferBytes)
	if err := write(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}

// File is an output and what writes it. One with an empty path was not asked for.
type File struct {
	Path  string
	Write func(w io.Writer) error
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
