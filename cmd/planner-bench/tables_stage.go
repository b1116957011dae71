package main

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/rng"
	"example.com/planner/sampling"
	"example.com/planner/sampling/mpc"
)

func init() {
	publishedTables["3.3"] = publishedTable{"Table 3.3: one update on a noisy cost", singleStageTable}
}

// stageOptimum is where stageCost is least.
const stageOptimum = 2.5448

// stageCost is a skewed bell, upside down, scaled to [0, 1] on [-5, 5].
func stageCost(u float64) float64 {
	bell := func(u float64) float64 {
		const rate, width = 0.2, 2.5
		return -rate / 2 * math.Exp(rate/2*(rate*width*width-2*u)) * math.Erfc((rate*width*width-u)/(math.Sqrt2*width))
	}
	return (bell(u) - bell(stageOptimum)) / (bell(-5) - bell(stageOptimum))
}

// A stageTrial is 64 uniform controls, and their costs as seen through noise.
type stageTrial struct{ controls, seen [64]float64 }

func stageTrials(seed uint64, purpose string, count int) []stageTrial {
	random, trials := rng.New(seed, purpose), make([]stageTrial, count)
	for i := range trials {
		for m := range trials[i].controls {
			u := 10*random.Float64() - 5
			trials[i].controls[m], trials[i].seen[m] = u, stageCost(u)+0.1*random.NormFloat64()
		}
	}
	return trials
}

// updateOnce returns the true cost of each trial's weighted mean, and its distance from the optimum.
func updateOnce(shape sampling.Weighting, trials []stageTrial) (costs, distances []float64) {
	var w [64]float64
	for i := range trials {
		shape.Weigh(w[:], trials[i].seen[:])
		u := floats.Dot(w[:], trials[i].controls[:])
		costs, distances = append(costs, stageCost(u)), append(distances, math.Abs(u-stageOptimum))
	}
	return costs, distances
}

func singleStageTable(ctx context.Context, s tableStudy) ([][]string, error) {
	published := []string{"7.95, 11.6, 4.33", "5.36, 9.26, 5.04", "2.65, 4.80, 2.20"}
	tuning, fresh := stageTrials(s.seed, "tune", 4096), stageTrials(s.seed, "measure", s.scaled(32768))
	rows := [][]string{{"method", "cost × 1000", "std × 1000", "error in u", "setting", "published cost, std, error"}}
	for i, method := range comparedShapes {
		best, err := sampling.Tune(ctx, method.shape, s.scaled(192), 1, func(setting sampling.Setting) (float64, error) {
			costs, _ := updateOnce(setting.Weighting, tuning)
			return stat.Mean(costs, nil), ctx.Err()
		})
		if err != nil {
			return nil, err
		}
		costs, distances := updateOnce(best.Weighting, fresh)
		mean, std := stat.MeanStdDev(costs, nil)
		rows = append(rows, []string{
			method.name, fmt.Sprintf("%.2f ± %.2f", 1000*mean, 1000*mpc.Margin(std, len(costs))),
			fmt.Sprintf("%.2f", 1000*std), fmt.Sprintf("%.3f", stat.Mean(distances, nil)),
			shapeCell(best.Weighting), published[i],
		})
	}
	return rows, nil
}
