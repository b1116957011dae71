package cluster

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"example.com/planner/trajectory"
)

// folder is the shared one. A task or a shard is named by the hash of its bytes. A result
// is named by the hash of what it is made from, and begins with the hash of its name and its bytes.
type folder string

const tasks, shards, results = "tasks", "shards", "results"

var errDamaged = errors.New("it is damaged: its bytes do not match their hash")

func openFolder(path string) (folder, error) {
	if path == "" {
		return "", errors.New("name a folder that this machine shares with the others")
	}
	for _, section := range []string{tasks, shards, results} {
		if err := os.MkdirAll(filepath.Join(path, section), 0o777); err != nil {
			return "", fmt.Errorf("cannot use %s as the shared folder: %w", path, err)
		}
	}
	return folder(path), nil
}

func hashOf(parts ...[]byte) string {
	h := sha256.New()
	for _, part := range parts {
		h.Write(part)
	}
	return hex.EncodeToString(h.Sum(nil))
}

func (f folder) path(section, name string) string {
	return filepath.Join(string(f), section, filepath.Base(name))
}

func (f folder) write(section, name string, data []byte) error {
	return renameio.WriteFile(f.path(section, name), data, 0o666, renameio.WithTempDir(filepath.Join(string(f), section)))
}

// put stores a task or a shard, unless it is there and whole, and returns its name.
func (f folder) put(section string, data []byte) (string, error) {
	name := hashOf(data)
	if present, err := os.ReadFile(f.path(section, name)); err == nil && bytes.Equal(present, data) {
		return name, nil
	}
	return name, f.write(section, name, data)
}

// putShard stores a shard, and adds its name to a list.
func (f folder) putShard(shard *trajectory.Set, names *[]string) error {
	data, err := shard.MarshalBinary()
	if err != nil {
		return err
	}
	name, err := f.put(shards, data)
	*names = append(*names, name)
	return err
}

// nameOf returns a regular file's path within the folder, or "" if it is not in there.
func (f folder) nameOf(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	name, err := filepath.Rel(resolved(string(f)), resolved(path))
	if err != nil || !filepath.IsLocal(name) {
		return ""
	}
	return filepath.ToSlash(name)
}

// resolved returns an absolute path without links, or "" if there is none.
func resolved(path string) string {
	path, _ = filepath.Abs(path)
	path, _ = filepath.EvalSymlinks(path)
	return path
}

func (f folder) get(section, name string) ([]byte, error) {
	data, err := os.ReadFile(f.path(section, name))
	if err == nil && hashOf(data) != name {
		return nil, fmt.Errorf("%s: %w", f.path(section, name), errDamaged)
	}
	return data, err
}

func (f folder) putResult(name string, data []byte) error {
	return f.write(results, name, append([]byte(hashOf([]byte(name), data)), data...))
}

func (f folder) hasResult(name string) bool {
	_, err := os.Stat(f.path(results, name))
	return err == nil
}

func (f folder) result(name string) ([]byte, error) {
	data, err := os.ReadFile(f.path(results, name))
	if err != nil {
		return nil, err
	}
	const digits = 2 * sha256.Size
	if len(data) < digits || string(data[:digits]) != hashOf([]byte(name), data[digits:]) {
		return nil, fmt.Errorf("%s: %w", f.path(results, name), errDamaged)
	}
	return data[digits:], nil
}

// dropResult removes a result if it can: one that stays is met again, and reported then.
func (f folder) dropResult(name string) { _ = os.Remove(f.path(results, name)) }
