package compare

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"example.com/planner/system"
)

// Table returns the rows of one kind of loop as text for people, under a header.
func (r *Result) Table(loop Loop) [][]string {
	table := [][]string{{"method", "model", "cost", "risk (interval)", "delta", "trials", "simulator runs", "seconds"}}
	for _, row := range r.Loop(loop) {
		var cost, risk, trials string
		verdict := string(row.Status)
		if e := row.Evaluation; e != nil {
			verdict, trials = string(row.Verdict), strconv.Itoa(e.Trials)
			cost = fmt.Sprintf("%.4g ± %.2g", e.Cost, margin(e))
			risk = fmt.Sprintf("%.4f (%.4f to %.4f)", e.Risk, e.Interval[0], e.Interval[1])
		}
		runs, seconds := count(row.SimulatorRuns), fmt.Sprintf("%.2f", row.Seconds)
		if row.OnlineRuns > 0 {
			runs += fmt.Sprintf(" + %s a run", count(row.OnlineRuns))
			seconds += fmt.Sprintf(" + %.2g a run", row.OnlineSeconds)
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
	const rounding = 1e-7 // of the cost
	if half := e.CostInterval[1] - e.Cost; half > rounding*math.Abs(e.Cost) {
		return half
	}
	return 0
}

func count(n int64) string {
	const million = 1_000_000
	if n < million {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%.1f M", float64(n)/million)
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
