package compare

import (
	"encoding/json"
	"errors"
	"fmt"

	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// Status says whether a method gave something to measure.
type Status string

// A method is Declined when it finds that it cannot meet delta, Skipped when it returns ErrSkipped,
// and Failed on any other error.
const (
	Measured Status = "measured"
	Declined Status = "declined"
	Skipped  Status = "skipped"
	Failed   Status = "failed"
)

// ErrSkipped is wrapped by a method that would take too long to try unasked.
var ErrSkipped = errors.New("too slow by default")

// Row is how one method did.
type Row struct {
	Name   string `json:"name"`
	Model  Model  `json:"model"`
	Loop   Loop   `json:"loop"`
	Status Status `json:"status"`
	// Evaluation is nil unless the method was Measured. Its risk is that of failing any constraint.
	*system.Evaluation
	// Held says that every measured risk is within its delta. Verdict judges by the intervals.
	Held    bool           `json:"held"`
	Verdict system.Verdict `json:"verdict,omitempty"`
	// SimulatorRuns and Seconds are spent before the first run, tuning included.
	SimulatorRuns int64   `json:"simulator_runs"`
	Seconds       float64 `json:"seconds"`
	// OnlineRuns and OnlineSeconds are spent during each run, by a method that simulates while it acts.
	OnlineRuns    int64   `json:"online_runs"`
	OnlineSeconds float64 `json:"online_seconds"`
	// Starved says that the method had less than a full budget, so that its row understates it.
	Starved bool `json:"starved"`
	// Note holds what was tuned, or why there is no result.
	Note  string          `json:"note,omitempty"`
	Paths *trajectory.Set `json:"-"`
}

// MarshalJSON gives a row without a result a null cost and risk, so that all rows have both.
func (row Row) MarshalJSON() ([]byte, error) {
	type plain Row
	out := struct {
		plain
		Cost *float64 `json:"cost"`
		Risk *float64 `json:"risk"`
	}{plain: plain(row)}
	if row.Evaluation != nil {
		out.Cost, out.Risk = &row.Cost, &row.Risk
	}
	return json.Marshal(out)
}

// Label tells the row apart from others of its loop.
func (row Row) Label() string { return fmt.Sprintf("%s (%s)", row.Name, row.Model) }

// Loop returns the rows of one kind of loop.
func (r *Result) Loop(loop Loop) (rows []Row) {
	for _, row := range r.Methods {
		if row.Loop == loop {
			rows = append(rows, row)
		}
	}
	return rows
}
