package saved

import (
	"encoding/json"
	"slices"
	"strconv"

	"example.com/planner/trajectory"
)

// The JSON names, types and meanings in this file are the format, and never change.
// A field may be added if its zero value gives what files without it meant.
// Any other change takes a new Format, and code that converts the old one.

// Model describes a fitted model, apart from its runs.
type Model struct {
	// Problem is YAML, or empty.
	Problem    string  `json:"problem"`
	Options    Options `json:"options"`
	Fit        Fit     `json:"fit"`
	Candidates bool    `json:"candidates"`
	// Stream is null, and Shards 0, if the runs held in memory are all.
	Stream *Stream `json:"stream"`
	Shards int     `json:"shards"`
}

// MarshalBinary returns the model's part of a file.
func (m *Model) MarshalBinary() ([]byte, error) { return json.Marshal(m) }

// UnmarshalBinary passes over the coefficients of format 1, which are learned anew from the runs.
func (m *Model) UnmarshalBinary(data []byte) error { return json.Unmarshal(data, m) }

// Options are those of the planner that a fit keeps.
type Options struct {
	Estimator  string   `json:"estimator"`
	Confidence Number   `json:"confidence"`
	Sigma      Number   `json:"sigma"`
	Lambda     Number   `json:"lambda"`
	Angles     []string `json:"angles"`
	Degrees    []string `json:"degrees"`
	Refine     bool     `json:"refine"`
	Seed       uint64   `json:"seed"`
}

// Stream counts the runs of all shards. Digest is the sum of their fingerprints.
type Stream struct {
	Runs   int    `json:"runs"`
	Digest uint64 `json:"digest"`
}

// Fit is what was learned.
type Fit struct {
	Estimator string `json:"estimator"`
	Census    Census `json:"census"`
	// Stretch is the length into which long recordings were cut.
	Stretch int `json:"stretch"`
	// Learned is the estimator's own model. It is absent if that must be learned from the runs.
	Learned json.RawMessage `json:"learned,omitempty"`
}

// Census counts the logged runs, and those that are not copies.
type Census struct {
	Logged   int `json:"logged"`
	Distinct int `json:"distinct"`
}

// Number is a float64 that is written as a string.
type Number float64

// MarshalText writes the shortest text that reads back exactly.
func (n Number) MarshalText() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(n), 'g', -1, 64), nil
}

// UnmarshalText reads a number.
func (n *Number) UnmarshalText(text []byte) error {
	v, err := strconv.ParseFloat(string(text), 64)
	*n = Number(v)
	return err
}

// OrderOf returns the rank of each ID. It is all that format 1 kept of the order in which runs were logged.
func OrderOf(ids []trajectory.ID) []float64 {
	sorted, order := slices.SortedFunc(slices.Values(ids), trajectory.ID.Compare), make([]float64, len(ids))
	for run, id := range ids {
		rank, _ := slices.BinarySearchFunc(sorted, id, trajectory.ID.Compare)
		order[run] = float64(rank)
	}
	return order
}
