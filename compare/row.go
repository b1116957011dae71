package compare

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// Status says whether a method gave something to measure.
type Status string

// A method is Declined when it finds that it cannot meet delta, Skipped when it returns ErrSkipped, and Failed on any other error.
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

// Table returns the rows of one kind of loop as text for people, under a header.
func (r *Result) Table(loop Loop) [][]string {
	table := [][]string{{"method", "model", "cost", "risk (interval)", "delta", "trials", "simulator runs", "seconds"}}
	for _, row := range r.Loop(loop) {
		cost, risk, verdict, trials := "", "", string(row.Status), ""
		if e := row.Evaluation; e != nil {
			cost, verdict, trials = fmt.Sprintf("%.4g ± %.2g", e.Cost, margin(e)), string(row.Verdict), strconv.Itoa(e.Trials)
			risk = fmt.Sprintf("%.4f (%.4f to %.4f)", e.Risk, e.Interval[0], e.Interval[1])
		}
		runs, seconds := count(row.SimulatorRuns), fmt.Sprintf("%.2f", row.Seconds)
		if row.OnlineRuns > 0 {
			runs, seconds = fmt.Sprintf("%s + %s a run", runs, count(row.OnlineRuns)), fmt.Sprintf("%s + %.2g a run", seconds, row.OnlineSeconds)
		}
		if row.Starved {
			runs += " (starved)"
		}
		table = append(table, []string{row.Name, string(row.Model), cost, risk, verdict, trials, runs, seconds})
	}
	return table
}

// Starvation explains the rows that are marked as starved, or is empty if there are none.
func (r *Result) Starvation() string {
	if !slices.ContainsFunc(r.Methods, func(row Row) bool { return row.Starved }) {
		return ""
	}
	return fmt.Sprintf("A starved method had a budget of %d simulator runs, where equations would get %d. "+
		"Its row understates it; for a fair one, give --budget %[2]d.", r.Budget, r.FullBudget)
}

// margin returns half the cost's interval, or 0 where that is only rounding.
func margin(e *system.Evaluation) float64 {
	if half := e.CostInterval[1] - e.Cost; half*half > 1e-14*e.Cost*e.Cost {
		return half
	}
	return 0
}

func count(n int64) string {
	if n < 1e6 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%.1f M", float64(n)/1e6)
}

// WriteCSV writes a line for each row. A method without a result has empty cells.
func (r *Result) WriteCSV(w io.Writer) error {
	lines := [][]string{{
		"name", "model", "loop", "status", "cost", "cost_low", "cost_high", "risk", "risk_low", "risk_high", "trials",
		"held", "verdict", "simulator_runs", "seconds", "online_runs", "online_seconds", "starved",
	}}
	for _, row := range r.Methods {
		cells := []any{row.Name, row.Model, row.Loop, row.Status}
		if e := row.Evaluation; e != nil {
			cells = append(cells, e.Cost, e.CostInterval[0], e.CostInterval[1], e.Risk, e.Interval[0], e.Interval[1], e.Trials)
		} else {
			cells = append(cells, "", "", "", "", "", "", "")
		}
		var line []string
		cells = append(cells, row.Held, row.Verdict, row.SimulatorRuns, row.Seconds, row.OnlineRuns, row.OnlineSeconds)
		for _, cell := range append(cells, row.Starved) {
			line = append(line, fmt.Sprint(cell))
		}
		lines = append(lines, line)
	}
	return csv.NewWriter(w).WriteAll(lines)
}
