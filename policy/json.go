package policy

import (
	"bytes"
	"encoding/json"
	"io"
	"math"

	"example.com/planner/internal/policyfile"
)

// MaxBytes is the size of the largest policy file accepted.
const MaxBytes = policyfile.MaxBytes

// Load reads and validates a policy file.
func Load(path string) (*Mixed, error) { return policyfile.Load(path, Read) }

// Read reads and validates a policy. Fields that it does not know are ignored.
func Read(r io.Reader) (*Mixed, error) {
	m := new(Mixed)
	file := struct {
		*Mixed
		Kind any
	}{Mixed: m}
	if err := policyfile.Decode(r, &file, "solve"); file.Kind == Feedback {
		return nil, ErrFeedback
	} else if err != nil {
		return nil, err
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
