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
	fmt.Fprintf(&w, "# A draft problem for %s: %d runs.\n# Check the roles, then replace the cost and the goal with your own.\n\n", scalar(p.Name), p.Runs)
	fmt.Fprintf(&w, "%s\n# Controls: %s.\n%s\n", list("states: [", s.States), d.Roles.Basis, list("controls: [", s.Controls))
	for _, column := range d.Roles.LeftOut {
		fmt.Fprintf(&w, "# Left out: %s (%s).\n", scalar(column.Name), column.Reason)
	}
	d.writeReading(&w)
	var start []string
	for k, name := range s.States {
		start = append(start, fmt.Sprintf("%s: %v", scalar(name), rounded(stat.Mean(runs.State(0, k), nil), 3)))
	}
	fmt.Fprintf(&w, "\n# Plans start from the mean first state. To change any part of it:\n%s\n", wrap("# start: {", start, ",", "#   ", "}"))
	fmt.Fprintf(&w, "\ncost:\n  # Control effort, summed over the steps. It may also use states and t.\n%s\n", wrap("  running: >-\n    ", effort(runs), " +", "    ", ""))
	d.writeGoal(&w, runs)
	return w.String()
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
		fmt.Fprintf(w, "# %s.\nresample: %v\n", d.whyResample, s.Resample)
	}
	if len(s.Angles) > 0 {
		fmt.Fprintf(w, "# These jump by a full turn, as angles in radians do.\n%s\n", list("angles: [", s.Angles))
	}
	if w.WriteString("\n"); len(p.Lengths) > 1 {
		fmt.Fprintf(w, "# Runs have %d to %d steps. Longer ones are cut; shorter ones (%d at this horizon) count as failures.\n",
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
	name, low, high := goal(runs)
	fmt.Fprintf(w, `
constraints:
  - name: task
    # The most that runs may fail. At %.0f%% confidence, this log cannot support less than %.3g.
    delta: %v
    # A placeholder: end about where the logged runs end.
    reach:
      - box: {%s: [%v, %v]}
    # Regions are box, ball, polygon and expr. They can also hold at every step:
    # stay:
    #   - expr: %s
    # avoid:
    #   - {box: {%[4]s: [%[5]v, %[6]v]}, steps: [1, %[8]d]}
`, 100*Confidence, LeastDelta(d.Profile, d.Schema.Horizon), d.delta(), scalar(name), low, high,
		scalar(fmt.Sprintf("%s < %v", vexpr.Quote(name), high)), max(runs.Steps/4, 1))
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
			margin := cmp.Or(max(deviation, 0.1*travel), 1)
			unit := math.Pow10(int(math.Floor(math.Log10(margin))))
			best, name = score, state
			low, high = rounded(math.Floor((floats.Min(last)-margin)/unit)*unit, 12), rounded(math.Ceil((floats.Max(last)+margin)/unit)*unit, 12)
		}
	}
	return name, low, high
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
