package draft

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/trajectory"
)

const lineWidth = 110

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

// centralRun returns the run whose start is nearest to the median start, in each state's deviations.
func centralRun(runs *trajectory.Set) int {
	distances := make([]float64, runs.Len())
	for k := range runs.StateNames {
		starts := runs.State(0, k)
		median := slices.Sorted(slices.Values(starts))[len(starts)/2]
		deviation := cmp.Or(stat.PopStdDev(starts, nil), 1)
		for run, v := range starts {
			distances[run] += math.Abs(v-median) / deviation
		}
	}
	return floats.MinIdx(distances)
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

// running writes a sum as a block of lines, unless a name in it has characters that only quotes can hold.
func running(terms []string) string {
	if sum := strings.Join(terms, " + "); strings.ContainsFunc(sum, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return "  running: " + strconv.Quote(sum)
	}
	return wrap("  running: >-\n    ", terms, " +", "    ", "")
}

func (d *Draft) writeReading(w *strings.Builder) {
	p, s := d.Profile, d.Schema
	var columns []string
	for _, c := range [][2]string{{"run", s.Columns.Run}, {"step", s.Columns.Step}, {"time", s.Columns.Time}} {
		if c[1] != "" && (c[1] != c[0] || c[0] == "time") {
			columns = append(columns, c[0]+": "+scalar(c[1]))
		}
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
		fmt.Fprintf(w, "# Runs have %d to %d steps, but so few runs may vouch only for short plans. "+
			"Raise it while solve succeeds.\n", p.Lengths[0].Steps, p.Lengths[len(p.Lengths)-1].Steps)
	} else if len(p.Lengths) > 1 {
		fmt.Fprintf(w, "# Runs have %d to %d steps. Those shorter than the horizon (%d) count as failures.\n",
			p.Lengths[0].Steps, p.Lengths[len(p.Lengths)-1].Steps, p.Shorter(s.Horizon))
	}
	fmt.Fprintf(w, "horizon: %d\n", s.Horizon)
}

// effort returns the squares of the controls, each over its own size unless all sizes are alike.
func effort(runs *trajectory.Set) []string {
	sizes := make([]float64, len(runs.ControlNames))
	for k := range sizes {
		for t := range runs.Steps {
			if values := finite(runs.Control(t, k)); len(values) > 0 {
				sizes[k] = max(sizes[k], floats.Norm(values, math.Inf(1)))
			}
		}
	}
	var terms []string
	for k, name := range runs.ControlNames {
		if floats.Max(sizes) <= 20*floats.Min(sizes) || sizes[k] == 0 {
			terms = append(terms, vexpr.Quote(name)+"^2")
		} else {
			terms = append(terms, fmt.Sprintf("(%s/%v)^2", vexpr.Quote(name), rounded(sizes[k], 1)))
		}
	}
	return terms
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
	fmt.Fprintf(w, `
constraints:
  - name: task
    # The most that runs may fail. At %.0f%% confidence, this log cannot support less than %.3g.
    delta: %v
    # A placeholder: %[9]s.
    reach:
      - box: {%[4]s: [%v, %v]}
    # Regions are box, ball, polygon and expr. They can also hold at every step:
    # stay:
    #   - expr: %s
    # avoid:
    #   - {box: {%[4]s: [%[5]v, %[6]v]}, steps: [1, %[8]d]}
`, 100*Confidence, LeastDelta(d.Profile, d.Schema.Horizon), d.delta(), scalar(name), low, high,
		scalar(fmt.Sprintf("%s < %v", vexpr.Quote(name), high)), max(steps/4, 1), task)
}

// goal picks the state that runs move furthest for their scatter, and returns a range around its last values.
func goal(runs *trajectory.Set) (name string, low, high float64) {
	best := -1.0
	for k, state := range runs.StateNames {
		first, last := runs.State(0, k), finite(runs.State(runs.Steps, k))
		if len(last) == 0 {
			last = first
		}
		mean, deviation := stat.PopMeanStdDev(last, nil)
		travel := math.Abs(mean - stat.Mean(first, nil))
		if score := travel / (deviation + 0.05*travel + math.SmallestNonzeroFloat64); score > best {
			best, name = score, state
			low, high = around(last, max(deviation, 0.1*travel))
		}
	}
	return name, low, high
}

// loggedRange returns a range around all values of a state.
func loggedRange(runs *trajectory.Set, state int) (low, high float64) {
	var values []float64
	for t := range runs.Steps + 1 {
		values = append(values, finite(runs.State(t, state))...)
	}
	return around(values, stat.PopStdDev(values, nil)/2)
}

// around returns round limits that lie at least a margin outside some values.
func around(values []float64, margin float64) (low, high float64) {
	const digits = 12 // which drops the noise of the multiplication
	margin = cmp.Or(margin, 1)
	unit := math.Pow10(int(math.Floor(math.Log10(margin))))
	low, high = math.Floor((floats.Min(values)-margin)/unit), math.Ceil((floats.Max(values)+margin)/unit)
	return rounded(low*unit, digits), rounded(high*unit, digits)
}

// finite drops the NaN that follows the end of a short run.
func finite(values []float64) []float64 { return slices.DeleteFunc(slices.Clone(values), math.IsNaN) }

func rounded(v float64, digits int) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64)
	return v
}

// scalar quotes text unless it is a word that YAML reads as itself.
func scalar(text string) string {
	isWord := strings.IndexFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_./", r)
	}) < 0
	var read any
	if isWord && yaml.Unmarshal([]byte(text), &read) == nil && read == text {
		return text
	}
	return strconv.Quote(text)
}

func list(opening string, names []string) string {
	items := make([]string, len(names))
	for i, name := range names {
		items[i] = scalar(name)
	}
	return wrap(opening, items, ",", "  ", "]")
}

// wrap joins items, breaking lines between them.
func wrap(opening string, items []string, separator, indent, closing string) string {
	var w strings.Builder
	w.WriteString(opening)
	width := len(opening) - strings.LastIndexByte(opening, '\n')
	for i, item := range items {
		switch {
		case i == 0:
		case width+len(item) > lineWidth:
			w.WriteString(separator + "\n" + indent)
			width = len(indent)
		default:
			w.WriteString(separator + " ")
		}
		w.WriteString(item)
		width += len(item) + len(separator) + 1
	}
	return w.String() + closing
}
