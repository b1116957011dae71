package embed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/linalg"
	"example.com/planner/internal/par"
)

// RidgeOptions configures FitRidge. The zero value tunes everything.
type RidgeOptions struct {
	// Sigma fixes the bandwidth. By default it is sought from the median distance, in factors of 2.
	Sigma float64
	// Lambda fixes the kernel part's penalty at λM.
	Lambda float64
	// Centres is the most kernel features; default 200, and never more than half the samples.
	Centres int
	// Linear leaves the kernel features out. They are also left out where they do not help.
	Linear bool
	// TuningSamples is the most samples that tuning looks at; default 4096.
	TuningSamples int
	// Seed chooses the centres and the tuning samples.
	Seed uint64
}

// TuneRidge chooses the bandwidth and the two penalties by leave-one-out error.
// The score is the mean over outputs of the log squared error, so their units do not matter.
func TuneRidge(ctx context.Context, x, y *mat.Dense, o RidgeOptions) (Design, error) {
	best, err := tune(ctx, x, y, o)
	return best.Design, err
}

// trial is a design with its score and its statistics on the tuning samples.
type trial struct {
	Design
	statistics Statistics
	score      float64
}

// tuner holds the samples that trials are fitted to, and those of them that are scored.
type tuner struct {
	x, y, scoredX, scoredY *mat.Dense
	// floor is the squared error of each output below which nothing more is gained.
	floor []float64
}

func tune(ctx context.Context, x, y *mat.Dense, o RidgeOptions) (trial, error) {
	if err := o.check(x, y); err != nil {
		return trial{}, err
	}
	count, scored := cmp.Or(o.TuningSamples, 4096), max(512, 16384/width(y))
	t := tuner{x: Subsample(x, count, o.Seed), y: Subsample(y, count, o.Seed)}
	t.scoredX, t.scoredY = Subsample(t.x, scored, o.Seed), Subsample(t.y, scored, o.Seed)
	offset, spread := moments(t.x)
	level, variance := moments(t.y)
	for _, v := range variance {
		t.floor = append(t.floor, 1e-10*v+1e-300)
	}
	n := float64(height(t.x))
	linear, err := t.try(ctx, Design{Features: Features{Offset: offset}, Level: level},
		decades(n*cmp.Or(floats.Sum(spread), 1), -10, 2))
	if err != nil || o.Linear {
		return linear, err
	}
	penalties := decades(n, -10, -1)
	if o.Lambda > 0 {
		penalties = []float64{o.Lambda * float64(height(x))}
	}
	pool := Subsample(t.x, min(cmp.Or(o.Centres, 200), height(t.x)/2), o.Seed)
	best, err := searchBandwidth(ctx, o.Sigma, t.x, func(sigma float64) (trial, error) {
		d := linear.Design
		d.Sigma = sigma
		if err := d.chooseCentres(ctx, pool); err != nil {
			return trial{}, err
		}
		return t.try(ctx, d, penalties)
	})
	const worthwhile = 2e-3
	if o.Lambda == 0 && best.score > linear.score-worthwhile {
		return linear, err
	}
	return best, err
}

func (o RidgeOptions) check(x, y *mat.Dense) error {
	if err := checkSamples("inputs", x); err != nil {
		return err
	}
	if height(x) < 2 {
		return errors.New("a regression needs at least 2 samples")
	}
	if o.Centres < 0 || o.TuningSamples < 0 || o.TuningSamples == 1 {
		return fmt.Errorf("%d centres and %d tuning samples are too few: leave them 0 for the defaults",
			o.Centres, o.TuningSamples)
	}
	return errors.Join(checkOutputs(y, height(x)), checkPositive("the bandwidth sigma", cmp.Or(o.Sigma, 1)),
		checkPositive("lambda", cmp.Or(o.Lambda, 1)))
}

// searchBandwidth tries multiples of the median distance two at a time, outward from 1 and 2 while that pays.
func searchBandwidth(
	ctx context.Context, fixed float64, x *mat.Dense, try func(sigma float64) (trial, error),
) (trial, error) {
	if fixed > 0 {
		return try(fixed)
	}
	const worthwhile, fewInputs = 0.02, 10
	median, best := MedianDistance(x), trial{score: math.Inf(1)}
	for narrow := 1.0; ; {
		pair, err := par.Map(ctx, 2, func(i int) (trial, error) { return try(float64(1+i) * narrow * median) })
		if err != nil {
			return best, err
		}
		best = slices.MinFunc(append(pair, best), func(a, b trial) int { return cmp.Compare(a.score, b.score) })
		switch gain := pair[1].score - pair[0].score; {
		case narrow == 1 && gain < -worthwhile:
			narrow = 4
		case narrow == 1 && width(x) <= fewInputs: // fine detail may be there, unseen by either
			narrow = 0.25
		case narrow <= 1 && narrow > 0.01 && gain > worthwhile && best.score == pair[0].score:
			narrow /= 4
		default:
			return best, nil
		}
	}
}

// chooseCentres keeps the rows of pool that the others cannot stand in for, by a
// pivoted Cholesky factorisation. Smooth functions of few inputs so get few features.
func (d *Design) chooseCentres(ctx context.Context, pool *mat.Dense) error {
	const negligible = 1e-7
	m, kernel := height(pool), Gaussian{d.Sigma}
	gram, factor, unexplained := borrow(m, m), borrow(m, m), slices.Repeat([]float64{1}, m)
	defer gram.release()
	defer factor.release()
	kernel.Block(&gram.Dense, pool, pool)
	var centres []float64
	for k := range m {
		pivot := floats.MaxIdx(unexplained)
		if unexplained[pivot] < negligible {
			break
		}
		centres = append(centres, pool.RawRowView(pivot)...)
		row := factor.RawRowView(k)
		copy(row, gram.RawRowView(pivot))
		if k > 0 {
			earlier := rowsOf(&factor.Dense, 0, k)
			linalg.MulAdd(mat.NewDense(m, 1, row), -1, earlier.T(), colsOf(earlier, pivot, pivot+1), 1)
		}
		floats.Scale(1/math.Sqrt(unexplained[pivot]), row)
		for j, v := range row {
			unexplained[j] -= v * v
		}
	}
	d.Centres = mat.NewDense(len(centres)/width(pool), width(pool), centres)
	exact, err := FitExact(ctx, kernel, d.Centres, 1e-12)
	if err == nil {
		d.Whitener = exact.factor.Whitener()
	}
	return err
}

// moments returns the mean and variance of each column. A constant column gets exactly its value and 0.
func moments(x *mat.Dense) (mean, variance []float64) {
	first, n := x.RawRowView(0), float64(height(x))
	mean, variance = make([]float64, len(first)), make([]float64, len(first))
	for i := range height(x) {
		for j, v := range x.RawRowView(i) {
			v -= first[j]
			mean[j], variance[j] = mean[j]+v, variance[j]+v*v
		}
	}
	for j, sum := range mean {
		mean[j], variance[j] = first[j]+sum/n, max(0, variance[j]/n-sum*sum/(n*n))
	}
	return mean, variance
}

// decades returns scale·10ᵏ for k from hi down to lo, so that ties go to the stronger penalty.
func decades(scale float64, lo, hi int) (values []float64) {
	for k := hi; k >= lo; k-- {
		values = append(values, scale*math.Pow10(k))
	}
	return values
}
