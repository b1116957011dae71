package draft

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/trajectory"
)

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

// effort returns the squares of the controls, each over its own size unless all sizes are alike.
func effort(runs *trajectory.Set) []string {
	const alike = 20 // the ratio of sizes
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
		if floats.Max(sizes) <= alike*floats.Min(sizes) || sizes[k] == 0 {
			terms = append(terms, vexpr.Quote(name)+"^2")
		} else {
			terms = append(terms, fmt.Sprintf("(%s/%v)^2", vexpr.Quote(name), rounded(sizes[k], 1)))
		}
	}
	return terms
}

// goal picks the state that runs move furthest for their scatter, and returns a range around its last values.
func goal(runs *trajectory.Set) (name string, low, high float64) {
	// These are shares of the distance travelled.
	const leastScatter, leastMargin = 0.05, 0.1
	best := -1.0
	for k, state := range runs.StateNames {
		first, last := runs.State(0, k), finite(runs.State(runs.Steps, k))
		if len(last) == 0 {
			last = first
		}
		mean, deviation := stat.PopMeanStdDev(last, nil)
		travel := math.Abs(mean - stat.Mean(first, nil))
		score := travel / (deviation + leastScatter*travel + math.SmallestNonzeroFloat64)
		if score > best {
			best, name = score, state
			low, high = around(last, max(deviation, leastMargin*travel))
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
