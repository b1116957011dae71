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

	"example.com/planner/dataset"
)

// CheckOutput refuses, before any long work, an output path that cannot be
// written or that would replace one of the inputs. An empty path passes.
func CheckOutput(path string, inputs ...string) error {
	if path == "" {
		return nil
	}
	if folder, err := os.Stat(filepath.Dir(path)); err != nil || !folder.IsDir() {
		return fmt.Errorf("cannot write %s: there is no folder %s; create it first", path, filepath.Dir(path))
	}
	existing, err := os.Stat(path)
	if err != nil {
		return nil
	}
	if existing.IsDir() {
		return fmt.Errorf("cannot write %s: it is a folder; name a file", path)
	}
	isOutput := func(info os.FileInfo) bool { return info.Mode().IsRegular() && os.SameFile(info, existing) }
	if slices.ContainsFunc(filesOf(inputs), isOutput) {
		return fmt.Errorf("cannot write %s: it is also an input; choose another name", path)
	}
	return nil
}

// filesOf describes what some inputs are read from: files, the logs in folders and globs, and standard input for "-".
// An input that cannot be found is left for its reader to report.
func filesOf(inputs []string) (files []os.FileInfo) {
	for _, input := range inputs {
		paths, _ := dataset.Files(input)
		for _, path := range paths {
			info, err := os.Stat(path)
			if path == "-" {
				info, err = os.Stdin.Stat()
			}
			if err == nil {
				files = append(files, info)
			}
		}
	}
	return files
}

// isOpenAs reports whether a path, such as /dev/stdout, leads to the same place as an open file.
func isOpenAs(path string, file *os.File) bool {
	named, err := os.Stat(path)
	open, fault := file.Stat()
	return err == nil && fault == nil && os.SameFile(named, open)
}

// WriteFile writes a file whole or not at all: path changes only once write has succeeded.
func WriteFile(path string, write func(w io.Writer) error) error { return WriteCopy(path, "", write) }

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
	buffer := bufio.NewWriterSize(w, 1<<16)
	if err := write(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}
