package mpc

import (
	"context"
	"errors"
	"math"
	"sync/atomic"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/internal/binomial"
	"example.com/planner/internal/par"
	"example.com/planner/internal/progress"
	"example.com/planner/problem"
	"example.com/planner/sampling"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// Levels of a Result's intervals, and of its VaR and CVaR.
const (
	Confidence = 0.95
	TailLevel  = 0.9
)

// ErrDiverged reports that no trial ended with a finite state and cost.
var ErrDiverged = errors.New("every trial diverged; check the system's equations and the cost, or plan further ahead")

// Trial is the outcome of one closed-loop run.
type Trial struct {
	// Cost is not finite for a run that diverged.
	Cost float64 `json:"cost"`
	// Failed says that a constraint was broken. Success says that none was, and that the task's Success held.
	Failed  bool `json:"failed"`
	Success bool `json:"success"`
	// Outside says that the run left the data of the learned model that was planned on.
	Outside bool `json:"outside,omitempty"`
	// Final is the last state, and Estimates what the filter then believed.
	Final     map[string]float64  `json:"final,omitempty"`
	Estimates map[string]Estimate `json:"estimates,omitempty"`
	Health    sampling.Health     `json:"-"`
	// Path is the run itself, if it was kept.
	Path *trajectory.Set `json:"-"`
}

// Used echoes the settings of a run.
type Used struct {
	System string `json:"system"`
	// Model names what was planned on, if that is not the system.
	Model      string             `json:"model,omitempty"`
	Family     sampling.Kind      `json:"family"`
	Weighting  string             `json:"weighting"`
	Samples    int                `json:"samples"`
	Rollouts   int                `json:"rollouts"`
	Horizon    int                `json:"horizon"`
	Iterations int                `json:"iterations"`
	Warmup     int                `json:"warmup"`
	Steps      int                `json:"steps"`
	Std        map[string]float64 `json:"std,omitempty"`
	// Adapted names the controls whose deviation followed the search, so that Std only gives its scale.
	Adapted   []string `json:"adapted,omitempty"`
	Penalty   float64  `json:"penalty"`
	Precision int      `json:"precision"`
	Seed      uint64   `json:"seed"`
}

// Result sums up some trials. Those that diverged count as failed, and are left out of the costs and of Outcomes.
type Result struct {
	Used
	// Estimate is nil unless the trials ran on a learned model.
	*system.Estimate
	Trials   int `json:"trials"`
	Diverged int `json:"diverged"`

	Cost    float64 `json:"cost"`
	CostStd float64 `json:"cost_std"`
	// CostInterval is Student's, and nil for a single trial.
	CostInterval *[2]float64 `json:"cost_interval"`
	VaR          float64     `json:"var"`
	CVaR         float64     `json:"cvar"`
	// SuccessRate and Risk, the share of trials that broke a constraint, have exact binomial intervals.
	SuccessRate     float64    `json:"success_rate"`
	SuccessInterval [2]float64 `json:"success_interval"`
	Risk            float64    `json:"risk"`
	RiskInterval    [2]float64 `json:"risk_interval"`

	// Health is the total over all trials, and EffectiveSamples the mean of 1/Σw².
	Health           sampling.Health `json:"health"`
	EffectiveSamples float64         `json:"effective_samples"`
	Outcomes         []Trial         `json:"outcomes"`

	// Problem is the task that was scored, and Paths holds the runs that were kept, or is nil.
	Problem *problem.Problem `json:"-"`
	Paths   *trajectory.Set  `json:"-"`
}

// Repeat plays some trials and sums them up. With enough of them to fill the cores,
// they run side by side and are told to be serial. It leaves Used and Problem to the caller.
func Repeat(
	ctx context.Context, trials int, play func(ctx context.Context, trial int, serial bool) (Trial, error),
) (*Result, error) {
	if err := within("number of trials", trials, 1, MaxTrials); err != nil {
		return nil, err
	}
	if trials < par.Workers() || trials == 1 {
		outcomes := make([]Trial, trials)
		for i := range outcomes {
			var err error
			if outcomes[i], err = play(ctx, i, false); err != nil {
				return nil, err
			}
		}
		return summarise(outcomes)
	}
	var done atomic.Int64
	silent := progress.With(ctx, nil)
	outcomes, err := par.Map(ctx, trials, func(i int) (Trial, error) {
		defer func() { progress.Report(ctx, "trials", int(done.Add(1)), trials) }()
		return play(silent, i, true)
	})
	if err != nil {
		return nil, err
	}
	return summarise(outcomes)
}

func summarise(trials []Trial) (*Result, error) {
	r := &Result{Trials: len(trials)}
	var costs []float64
	var paths []*trajectory.Set
	var successes, failures int
	for _, trial := range trials {
		r.Health.Add(trial.Health)
		if trial.Path != nil {
			paths = append(paths, trial.Path)
		}
		if notFinite(trial.Cost) {
			r.Diverged++
			continue
		}
		costs, r.Outcomes = append(costs, trial.Cost), append(r.Outcomes, trial)
		if trial.Success {
			successes++
		}
		if trial.Failed {
			failures++
		}
	}
	if len(costs) == 0 {
		return nil, ErrDiverged
	}
	if paths != nil {
		r.Paths = trajectory.Concat(paths...)
	}
	r.SuccessRate, r.SuccessInterval = rate(successes, r.Trials)
	r.Risk, r.RiskInterval = rate(failures+r.Diverged, r.Trials)
	r.EffectiveSamples = r.Health.EffectiveSamples / float64(max(r.Health.Iterations, 1))
	r.Cost = stat.Mean(costs, nil)
	if len(costs) > 1 {
		r.CostStd = stat.StdDev(costs, nil)
		margin := Margin(r.CostStd, len(costs))
		r.CostInterval = &[2]float64{r.Cost - margin, r.Cost + margin}
	}
	tail := sampling.CVaR{Level: TailLevel}
	r.VaR, r.CVaR = tail.VaR(costs), tail.Of(costs)
	return r, nil
}

// Margin returns the half-width of Student's interval, at Confidence, for the mean
// of n ≥ 2 values of the given deviation.
func Margin(std float64, n int) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: float64(n - 1)}.Quantile((1+Confidence)/2) * std / math.Sqrt(float64(n))
}

func rate(events, trials int) (float64, [2]float64) {
	low, high := binomial.Interval(events, trials, Confidence)
	return float64(events) / float64(trials), [2]float64{low, high}
}
