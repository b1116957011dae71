package wholerun

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/embed"
	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/score"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Direct is the estimator of Thorpe, Lew, Oishi and Pavone (2022): E[f | z] ≈ fᵀ(G + λM·I)⁻¹k(z),
// where z is a start and a plan, and f holds each logged run's success or state cost.
type Direct struct {
	Inputs Inputs
	// Basis is the kernel and, for a log that is streamed, the Nyström centres.
	Basis  embed.Basis
	Lambda float64
	// Path is the mean logged path, laid out [step][state]. A cost is taken exactly
	// along it, and only its excess over that is embedded, so a control cost is never estimated.
	Path []float64
}

// NewDirect chooses the kernel: with sigma, on the raw inputs; without, on scaled ones, by their median distance.
// It also returns the runs' inputs. A short run's missing controls count as their means.
func NewDirect(runs *trajectory.Set, domain *support.Domain, sigma, lambda float64, seed uint64) (*Direct, *mat.Dense) {
	raw := sigma != 0
	d := &Direct{Inputs: newInputs(domain, runs.Steps, raw, math.MaxInt), Lambda: cmp.Or(lambda, embed.DefaultLambda)}
	z := d.inputsOf(runs)
	if sigma == 0 {
		sigma = embed.MedianDistance(z)
	}
	d.Basis = embed.Basis{Kernel: embed.Gaussian{Sigma: sigma}, Centres: embed.Subsample(z, embed.DefaultCentres, seed)}
	for t := range runs.Steps + 1 {
		for k := range runs.StateNames {
			mean := support.Describe(1, func(int) []float64 { return runs.State(t, k) }, 0).Mean
			d.Path = append(d.Path, mean)
		}
	}
	return d, z
}

func (d *Direct) inputsOf(runs *trajectory.Set) *mat.Dense {
	all := attempts(runs, sample.Indices(runs.Len()), runs.Steps)
	for run, a := range all {
		logged := runs.Length(run) * len(runs.ControlNames)
		copy(a.Plan[logged:], d.Inputs.Centre[len(a.Start)+logged:])
	}
	return d.Inputs.Of(all)
}

// Labels returns a row for each run: its cost's excess, and then 1 or 0 for meeting each constraint.
func (d *Direct) Labels(ctx context.Context, runs *trajectory.Set, p *problem.Problem) (*mat.Dense, error) {
	scores, err := score.Runs(ctx, p, runs)
	if err != nil {
		return nil, err
	}
	labels := mat.NewDense(runs.Len(), 1+len(p.Constraints), nil)
	for k, fails := range scores.Fails {
		simd.Affine(fails, fails, -1, 1)
		labels.SetCol(1+k, fails)
	}
	if score.DependsOnState(p) {
		along, err := d.CostAlongPath(ctx, runs, p)
		if err != nil {
			return nil, err
		}
		for run, cost := range scores.Cost {
			if runs.Length(run) == runs.Steps {
				labels.Set(run, 0, cost-along[run])
			}
		}
	}
	return labels, nil
}

// CostAlongPath returns each plan's cost if the states followed Path.
func (d *Direct) CostAlongPath(ctx context.Context, plans *trajectory.Set, p *problem.Problem) ([]float64, error) {
	along := *plans
	along.StateNames, along.X = p.States, make([]float64, len(d.Path)*plans.Len())
	for at, v := range d.Path {
		simd.Fill(along.X[at*plans.Len():][:plans.Len()], v)
	}
	costOnly := p.Clone()
	costOnly.Constraints = nil
	scores, err := score.Runs(ctx, costOnly, &along)
	if err != nil {
		return nil, err
	}
	return scores.Cost, nil
}

// Statistics summarises a shard for Solve.
func (d *Direct) Statistics(ctx context.Context, shard *trajectory.Set, p *problem.Problem) (model.Statistics, error) {
	labels, err := d.Labels(ctx, shard, p)
	if err != nil {
		return nil, err
	}
	statistics, err := d.Basis.Statistics(ctx, d.inputsOf(shard), labels)
	return flattened(statistics), err
}

// Solve returns the Nyström estimate from the statistics of all shards.
func (d *Direct) Solve(ctx context.Context, total model.Statistics) (*embed.Mean, error) {
	return d.Basis.Solve(ctx, restored(total), d.Lambda)
}
