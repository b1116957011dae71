package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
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
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && os.SameFile(info, existing) {
			return fmt.Errorf("cannot write %s: it is also an input; choose another name", path)
		}
	}
	return nil
}

// WriteFile writes a file whole or not at all: path changes only once write has succeeded.
func WriteFile(path string, write func(w io.Writer) error) error {
	if err := CheckOutput(path); err != nil {
		return err
	}
	if existing, err := os.Stat(path); err == nil && !existing.Mode().IsRegular() {
		return writeDevice(path, write)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)),
		renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	defer func() { _ = file.Cleanup() }()
	if err := writeBuffered(file, write); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// writeDevice writes to a pipe or a device in place, since a rename would replace it.
func writeDevice(path string, write func(w io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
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
