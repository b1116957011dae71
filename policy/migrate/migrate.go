// Package migrate opens the policy files of every release. It needs no cgo, but more than the standard library:
// a feedback policy of format 1 keeps its regions as YAML, which must be compiled into its laws.
package migrate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"example.com/planner/policy"
	"example.com/planner/problem"
)

// Load reads a policy file as policy.Load does, and also a feedback policy of format 1.
func Load(path string) (*policy.Mixed, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	m, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Read is Load for a stream.
func Read(r io.Reader) (*policy.Mixed, error) {
	var seen bytes.Buffer
	m, err := policy.Read(io.TeeReader(r, &seen))
	if errors.Is(err, policy.ErrFeedback) {
		return readFeedback(bytes.TrimPrefix(seen.Bytes(), []byte("\ufeff")))
	}
	if err != nil || len(m.States) > 0 {
		return m, err
	}
	// Sequences need no states, so a problem that does not parse is left to those who read it.
	if p, err := problem.Parse([]byte(m.Problem)); err == nil {
		m.States = p.States
	}
	return m, nil
}
