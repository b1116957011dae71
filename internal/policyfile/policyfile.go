// Package policyfile holds what open-loop and feedback policies share: reading their files, and their weights.
// Like package policy, it uses the standard library only.
package policyfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// MaxBytes is the size of the largest file accepted.
const MaxBytes = 256 << 20

// Load calls read on a file, and puts the path in its error.
func Load[P any](path string, read func(io.Reader) (*P, error)) (*P, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	p, err := read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

// Decode reads the JSON that the named command writes. After a field of the wrong type, the others are still set.
func Decode(r io.Reader, document any, command string) error {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return err
	}
	if len(data) > MaxBytes {
		return fmt.Errorf("larger than the limit of %d MiB for a policy; is it the right file?", MaxBytes>>20)
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if err = json.Unmarshal(data, document); err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("the field %q holds the JSON %s where a value of type %v belongs", strings.ToLower(wrong.Field), wrong.Value, wrong.Type)
	}
	return fmt.Errorf("not a policy in UTF-8 JSON, as planner %s --out writes it: %w", command, err)
}
