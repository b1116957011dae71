package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
)

// MaxBytes is the size of the largest policy file accepted.
const MaxBytes = 256 << 20

// Load reads and validates a policy file.
func Load(path string) (*Mixed, error) {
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

// Read reads and validates a policy. Fields that it does not know are ignored.
func Read(r io.Reader) (*Mixed, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("larger than the limit of %d MiB for a policy; is it the right file?", MaxBytes>>20)
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	m := new(Mixed)
	file := struct {
		*Mixed
		Kind any
	}{Mixed: m}
	if err := json.Unmarshal(data, &file); file.Kind == Feedback {
		return nil, ErrFeedback
	} else if err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			err = fmt.Errorf("line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
		}
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("the field %q holds the JSON %s where a value of type %v belongs", strings.ToLower(wrong.Field), wrong.Value, wrong.Type)
		}
		return nil, fmt.Errorf("not a policy in UTF-8 JSON, as planner solve --out writes it: %w", err)
	}
	if err := m.Validate(); err != nil {
		return nil, err
	}
	return m, nil
}

// Write writes the policy as indented JSON.
func (m *Mixed) Write(w io.Writer) error {
	out := *m
	out.Constraints = append([]Constraint{}, m.Constraints...) // [] rather than null
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(&out)
}

// UnmarshalJSON keeps all 64 bits of a numbered candidate, and reads a null control as NaN, not 0.
func (e *Entry) UnmarshalJSON(data []byte) error {
	var raw struct {
		Weight    float64
		Candidate any
		U         [][]*float64
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&raw); err != nil {
		return err
	}
	*e = Entry{Weight: raw.Weight, Candidate: raw.Candidate, U: make(Sequence, len(raw.U))}
	if number, ok := raw.Candidate.(json.Number); ok {
		e.Candidate = number.String()
		if id, err := number.Int64(); err == nil {
			e.Candidate = id
		}
	}
	for t, row := range raw.U {
		for _, value := range row {
			if value == nil {
				value = new(math.NaN())
			}
			e.U[t] = append(e.U[t], *value)
		}
	}
	return nil
}
