package calibration

import (
	"cmp"
	"slices"
)

// Names of the cells that pool several systems.
const (
	AllDeveloped = "all"
	AllHeldOut   = "all held out"
)

// Cell sums up the datasets of one size and kind, for one system or a pool of them.
type Cell struct {
	System     string `json:"system"`
	HeldOut    bool   `json:"held_out"`
	Runs       int    `json:"runs"`
	Feedback   bool   `json:"feedback"`
	Datasets   int    `json:"datasets"`
	Violations int    `json:"violations"`
	Declines   int    `json:"declines"`
	// The risks and the cost are over the datasets that were solved, and 0 if none was.
	MedianRisk      float64 `json:"median_risk"`
	WorstRisk       float64 `json:"worst_risk"`
	MedianCostRatio float64 `json:"median_cost_ratio"`
	MedianSeconds   float64 `json:"median_seconds"`
}

// Cells groups outcomes by size and kind of log.
// Each group lists its systems and then their pool; held-out systems come last.
func Cells(outcomes []Outcome) []Cell {
	var keys []Cell
	members := map[Cell][]Outcome{}
	for _, pooled := range []bool{false, true} {
		for _, o := range outcomes {
			key := Cell{System: o.System, HeldOut: slices.Contains(HeldOut, o.System), Runs: o.Runs, Feedback: o.Feedback}
			if pooled {
				key.System = map[bool]string{false: AllDeveloped, true: AllHeldOut}[key.HeldOut]
			}
			if members[key] == nil {
				keys = append(keys, key)
			}
			members[key] = append(members[key], o)
		}
	}
	rank := map[bool]int{true: 1}
	slices.SortStableFunc(keys, func(a, b Cell) int {
		return cmp.Or(rank[a.HeldOut]-rank[b.HeldOut], a.Runs-b.Runs, rank[a.Feedback]-rank[b.Feedback])
	})
	for i, key := range keys {
		keys[i].add(members[key])
	}
	return keys
}

func (c *Cell) add(outcomes []Outcome) {
	var risks, ratios, seconds []float64
	for _, o := range outcomes {
		seconds = append(seconds, o.Seconds)
		if o.Declined != "" {
			c.Declines++
			continue
		}
		if o.Violated {
			c.Violations++
		}
		risks, ratios = append(risks, o.TrueRisk), append(ratios, o.CostRatio)
		c.WorstRisk = max(c.WorstRisk, o.TrueRisk)
	}
	c.Datasets, c.MedianSeconds = len(outcomes), median(seconds)
	c.MedianRisk, c.MedianCostRatio = median(risks), median(ratios)
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
