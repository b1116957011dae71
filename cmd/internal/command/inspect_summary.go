package command

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/cmd/internal/drift"
	"example.com/planner/dataset"
)

func (r *inspection) write(w *strings.Builder) {
	line := func(label, format string, args ...any) {
		fmt.Fprintf(w, "%-15s %s\n", label, fmt.Sprintf(format, args...))
	}
	line("log", "%s (%s), %d rows", r.Name, r.Format, r.Rows)
	if shortest, longest := r.Lengths[0].Steps, r.Lengths[len(r.Lengths)-1].Steps; shortest == longest {
		line("runs", "%d, each of %d steps", r.Runs, longest)
	} else {
		line("runs", "%d, of %d to %d steps (median %d); %d too short for a horizon of %d",
			r.Runs, shortest, longest, r.MedianSteps(), r.ShortRuns, r.Horizon)
	}
	if r.RunColumn != "" {
		line("run column", "%s", printable(r.RunColumn))
	}
	if r.Step != nil {
		line("step column", "%s", describeClock(r.Step))
	}
	if r.Time != nil {
		line("time column", "%s", describeClock(r.Time))
	}
	line("duplicate runs", "%d", r.DuplicateRuns)
	if f := r.Feedback; f != nil && f.Detected {
		control := cmp.Or(f.Control, "later controls")
		line("feedback", "detected: the noise in %s predicts %s (correlation %.2f)",
			printable(f.State), printable(control), f.Correlation)
	} else if f != nil {
		line("feedback", "none detected")
	}
	if r.Model != "" {
		line("model", "%s", printable(r.Model))
	}
	for _, finding := range r.Findings {
		line("finding", "%s: %s", finding.Kind, printable(finding.String()))
	}
	if r.Feedback != nil && len(r.Findings) == 0 {
		line("checks", "no spikes, resets, shifted rows, overlap, batches, drift or hidden causes found")
	}
	line("smallest delta", "%.3g at %.0f%% confidence, if no complete run fails", r.SmallestDelta, 100*r.Confidence)
	if r.Against != nil {
		line("other log", "%s", describeDrift(*r.Against))
	}
	w.WriteString("\n")
	r.writeColumns(w)
	if r.Fault != "" {
		fmt.Fprintf(w, "\nIt cannot be read as runs yet: %s\n", r.Fault)
	}
	if !r.ProblemEmbedded && r.RolesGuessed {
		w.WriteString("\nNo problem is embedded, so the roles are guesses. `planner init` drafts one from them.\n")
	}
}

func describeClock(c *dataset.Clock) string {
	text := fmt.Sprintf("%s, advancing by %.6g", printable(c.Column), c.Interval)
	if c.Gaps > 0 {
		text += fmt.Sprintf("; gaps or uneven steps: %d (from %.4g to %.4g)", c.Gaps, c.Least, c.Most)
	}
	if c.Duplicates > 0 {
		text += fmt.Sprintf("; duplicate rows: %d", c.Duplicates)
	}
	return text
}

func describeDrift(r drift.Result) string {
	switch r.Verdict {
	case drift.Different:
		return fmt.Sprintf("a different system (p = %.3g, from %d pairs of runs)", r.PValue, r.Pairs)
	case drift.NoDifference:
		return fmt.Sprintf("no sign of a different system (p = %.3g, from %d pairs of runs)", r.PValue, r.Pairs)
	}
	if r.PValue <= drift.Level {
		return fmt.Sprintf("undecided: they differ (p = %.3g), but no more than one system might under two controllers",
			r.PValue)
	}
	return "undecided: too few runs of the two logs pass through like states and controls"
}

func (r *inspection) writeColumns(w *strings.Builder) {
	rows := [][]string{{"column", "type", "role", "min", "mean", "max", "missing", "remarks"}}
	number := func(v float64) string { return fmt.Sprintf("%.5g", v) }
	for _, c := range r.Columns {
		role, missing := "", c.Missing+c.MissingAtEnd
		if slices.Contains(r.States, c.Name) {
			role = "state"
		} else if slices.Contains(r.Controls, c.Name) {
			role, missing = "control", c.Missing
		}
		rows = append(rows, []string{
			printable(c.Name), c.Type, role, number(c.Min), number(c.Mean), number(c.Max), strconv.Itoa(missing), remark(c),
		})
	}
	for _, c := range r.Unread {
		rows = append(rows, []string{printable(c.Name), c.Type, "", "", "", "", "", "not read"})
	}
	cli.Table(w, rows)
}

func remark(c dataset.Column) string {
	switch {
	case c.Constant:
		return "constant"
	case c.PerRun:
		return "constant within each run"
	case c.Counter:
		return "counts rows"
	case c.Wraps:
		return "wraps like an angle"
	}
	return ""
}

// printable keeps control characters in a file's names from reaching the terminal.
func printable(name string) string {
	quoted := strconv.Quote(name)
	return quoted[1 : len(quoted)-1]
}
