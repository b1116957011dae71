package draft

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/trajectory"
)

// YAML writes the commented problem. runs, read by the draft's schema, set the placeholder goal.
func (d *Draft) YAML(runs *trajectory.Set) string {
	var w strings.Builder
	p, s := d.Profile, d.Schema
	fmt.Fprintf(&w, "# A draft problem for %s.\n", scalar(p.Name))
	w.WriteString("# Check the roles, then replace the cost and the goal with your own.\n\n")
	fmt.Fprintf(&w, "%s\n# Controls: %s.\n%s\n", list("states: [", s.States), d.Roles.Basis,
		list("controls: [", s.Controls))
	w.WriteString("# List signals that nobody controls, such as the weather, under exogenous and not as states.\n")
	d.writeLeftOut(&w)
	d.writeReading(&w)
	d.writeStart(&w, runs)
	fmt.Fprintf(&w, "\ncost:\n  # Control effort, summed over the steps. It may also use states and t.\n%s\n",
		running(effort(runs)))
	d.writeGoal(&w, runs)
	return w.String()
}

func (d *Draft) writeStart(w *strings.Builder, runs *trajectory.Set) {
	run := centralRun(runs)
	var start []string
	for k, name := range d.Schema.States {
		const digits = 6
		start = append(start, fmt.Sprintf("%s: %v", scalar(name), rounded(runs.State(0, k)[run], digits)))
	}
	if isAssorted(d.Profile) {
		fmt.Fprintf(w, "\n# Where a typical run started. Without it, one plan must serve all the logged starts.\n%s\n",
			wrap("start: {", start, ",", "  ", "}"))
		return
	}
	fmt.Fprintf(w, "\n# Plans start as the logged runs did. To fix some or all of the start:\n%s\n",
		wrap("# start: {", start, ",", "#   ", "}"))
}

// writeLeftOut gives each reason once, with its columns.
func (d *Draft) writeLeftOut(w *strings.Builder) {
	var reasons []string
	names := map[string][]string{}
	for _, column := range d.Roles.LeftOut {
		if names[column.Reason] == nil {
			reasons = append(reasons, column.Reason)
		}
		names[column.Reason] = append(names[column.Reason], scalar(column.Name))
	}
	for _, reason := range reasons {
		fmt.Fprintln(w, wrap(fmt.Sprintf("# Left out (%s): ", reason), names[reason], ",", "#   ", "."))
	}
}

func (d *Draft) writeReading(w *strings.Builder) {
	p, s := d.Profile, d.Schema
	var columns []string
	if s.Columns.Run != "" && s.Columns.Run != "run" {
		columns = append(columns, "run: "+scalar(s.Columns.Run))
	}
	if s.Columns.Step != "" && s.Columns.Step != "step" {
		columns = append(columns, "step: "+scalar(s.Columns.Step))
	}
	if s.Columns.Time != "" {
		columns = append(columns, "time: "+scalar(s.Columns.Time))
	}
	if len(columns) > 0 {
		fmt.Fprintf(w, "\ncolumns: {%s}\n", strings.Join(columns, ", "))
	}
	if s.Resample.Size > 0 {
		fmt.Fprintf(w, "# %s.\nresample: %v\n", d.resampling, s.Resample)
	}
	if d.Fault != nil {
		fmt.Fprintf(w, "# The log cannot be read like this yet: %s\n",
			strings.Trim(strconv.Quote(d.Fault.Error()), `"`))
	}
	if d.cure > 0 {
		fmt.Fprintf(w, "# This would mend it, with values that were never logged:\n# resample: %v\n", d.cure)
	}
	if len(s.Angles) > 0 {
		fmt.Fprintf(w, "# These jump by a full turn, as angles in radians do.\n%s\n", list("angles: [", s.Angles))
	}
	if len(s.Degrees) > 0 {
		fmt.Fprintf(w, "# These jump by 360, as angles in degrees do.\n%s\n", list("degrees: [", s.Degrees))
	}
	w.WriteString("\n")
	if isRecording(p) {
		fmt.Fprintf(w, "# The log holds %d stretches of this many steps. A longer horizon leaves fewer, "+
			"and needs a larger delta.\n",
			stretches(p, s.Horizon))
	} else if isAssorted(p) {
		fmt.Fprintf(w, "# Runs have %d to %d steps, but so few runs may support only short plans. "+
			"Raise it while solve succeeds.\n", p.Lengths[0].Steps, p.Lengths[len(p.Lengths)-1].Steps)
	} else if len(p.Lengths) > 1 {
		fmt.Fprintf(w, "# Runs have %d to %d steps. Those shorter than the horizon (%d) count as failures.\n",
			p.Lengths[0].Steps, p.Lengths[len(p.Lengths)-1].Steps, p.Shorter(s.Horizon))
	}
	fmt.Fprintf(w, "horizon: %d\n", s.Horizon)
}

func (d *Draft) writeGoal(w *strings.Builder, runs *trajectory.Set) {
	steps := min(d.Schema.Horizon, runs.Steps)
	name, low, high := goal(runs.Head(steps))
	task := "end about where the logged runs end"
	if isRecording(d.Profile) {
		name = runs.StateNames[0]
	}
	if isRecording(d.Profile) || isAssorted(d.Profile) {
		task = "end within the range that was logged"
		low, high = loggedRange(runs, slices.Index(runs.StateNames, name))
	}
	delta := d.delta()
	box := fmt.Sprintf("{%s: [%v, %v]}", scalar(name), low, high)
	condition := scalar(fmt.Sprintf("%s < %v", vexpr.Quote(name), high))
	firstQuarter := max(steps/4, 1)
	fmt.Fprintf(w, `
constraints:
  - name: task
    # The most that runs may fail. At %.0f%% confidence, this log cannot support less than %.3g.
    delta: %v
    # A placeholder: %s.
    reach:
      - box: %s
    # Regions are box, ball, polygon and expr. They can also hold at every step:
    # stay:
    #   - expr: %s
    # avoid:
    #   - {box: %s, steps: [1, %d]}
`, 100*Confidence, LeastDelta(d.Profile, d.Schema.Horizon), delta, task, box, condition, box, firstQuarter)
}
