package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
)

// The numbers of the file layouts. They differ only in that an entry has "u" or "law".
const (
	Format       = 1
	FormatClosed = 2
)

// MaxBytes is the size of the largest policy file accepted.
const MaxBytes = 256 << 20

// ErrFeedback is returned for a file of format 1 whose "kind" is "feedback".
var ErrFeedback = errors.New("it is a feedback policy of format 1; " +
	"rewrite it with planner export --policy OLD.json --out NEW.json, or open it with the Go package policy/migrate")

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
	data, err := readAll(r)
	if err != nil {
		return nil, err
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	var head header
	if err := decode(data, &head); err != nil {
		return nil, err
	}
	if err := head.check(data); err != nil {
		return nil, err
	}
	m := new(Mixed)
	if err := decode(data, m); err != nil {
		return nil, err
	}
	if err := m.Validate(); err != nil {
		return nil, err
	}
	if m.Format != m.format() {
		return nil, fmt.Errorf(`"format" is %d, but entries with "u" are of format %d, and with "law" of format %d`,
			m.Format, Format, FormatClosed)
	}
	return m, nil
}

// header is what says whether the rest of a file can be read.
type header struct {
	Format   int
	Kind     any
	Checksum string
}

func (h header) check(file []byte) error {
	switch {
	case h.Format != Format && h.Format != FormatClosed:
		return fmt.Errorf(`"format" is %d, but this version reads policies of format %d and %d`,
			h.Format, Format, FormatClosed)
	case h.Format == Format && h.Kind == "feedback":
		return ErrFeedback
	case h.Format == Format && h.Checksum == "":
		return nil
	}
	sum, err := checksum(file)
	if err != nil || sum == h.Checksum {
		return err
	}
	const changed = `the policy has changed since it was written: its "checksum" does not fit; copy it again`
	if h.Format == Format {
		return errors.New(changed + `, or delete that field if you edited the file on purpose`)
	}
	return errors.New(changed + ", or solve again")
}

func readAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("larger than the limit of %d MiB for a policy; is it the right file?", MaxBytes>>20)
	}
	return data, err
}

// decode is json.Unmarshal, with errors that name the place.
func decode(data []byte, document any) error {
	err := json.Unmarshal(data, document)
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("the field %q holds the JSON %s where a value of type %v belongs",
			strings.ToLower(wrong.Field), wrong.Value, wrong.Type)
	}
	return fmt.Errorf("not a policy in UTF-8 JSON, as planner solve --out writes it: %w", err)
}

func (m *Mixed) format() int {
	if m.Closed() {
		return FormatClosed
	}
	return Format
}

// Write validates the policy and writes it as indented JSON, with its format and a checksum.
func (m *Mixed) Write(w io.Writer) error {
	if err := m.Validate(); err != nil {
		return err
	}
	file := struct {
		Mixed
		Checksum string `json:"checksum"`
	}{Mixed: *m}
	file.Format = m.format()
	file.Constraints = append([]Constraint{}, m.Constraints...) // [] rather than null
	if m.Closed() {
		file.Steps = m.Horizon()
	}
	data, marshalErr := json.Marshal(file)
	sum, sumErr := checksum(data)
	if err := cmp.Or(marshalErr, sumErr); err != nil {
		return err
	}
	file.Checksum = sum
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(file)
}

// UnmarshalJSON keeps all 64 bits of a numbered candidate, and reads a null control as NaN, not 0.
func (e *Entry) UnmarshalJSON(data []byte) error {
	var raw struct {
		Weight    float64
		Candidate any
		U         [][]*float64
		Envelope  [][][2]float64
		Law       *Law
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&raw); err != nil {
		return err
	}
	*e = Entry{Weight: raw.Weight, Candidate: raw.Candidate, Envelope: raw.Envelope, Law: raw.Law}
	if number, ok := raw.Candidate.(json.Number); ok {
		e.Candidate = number.String()
		if id, err := number.Int64(); err == nil {
			e.Candidate = id
		}
	}
	for _, row := range raw.U {
		u := make([]float64, len(row))
		for k, value := range row {
			u[k] = *cmp.Or(value, new(math.NaN()))
		}
		e.U = append(e.U, u)
	}
	return nil
}
