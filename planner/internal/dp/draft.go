package dp

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/linalg"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/support"
)

const (
	// bandwidth is a kernel's σ in units of the gap:
	// the greatest distance from a state to its nearest centre, or leastGap.
	bandwidth, leastGap = 1.2, 0.02
	// No cloud is thinner than thinnest of its variance along the axes, or than grain.
	thinnest, grain = 1e-3, 1e-4
	// kernelPenalty and polynomialPenalty are the ridge on those basis functions.
	kernelPenalty, polynomialPenalty = 0.2, 0.01
	// jitter, as a share of the Gram matrix's diagonal, keeps it positive definite against rounding.
	jitter = 1e-10
	// leastMove is the smallest spread of the actions about the affine law, in a control's units.
	leastMove = 1e-6
)

// draft is a rule that still lacks its Q, with the cloud on which that will be fitted.
type draft struct {
	rule[float64]
	row   []float64
	cloud cloud
	// usual is the mean of the cloud's controls.
	usual []float64
	// basis has a row for each function, and a column for each state of the cloud.
	basis  *mat.Dense
	factor *linalg.Cholesky
}

// newDraft fills all of a row but its Q.
func (s *solver) newDraft(ctx context.Context, c cloud, row []float64, round, t int) (*draft, error) {
	d := &draft{row: row[:s.law.Row], cloud: c}
	d.rule, _ = ruleOf(row, s.sizes)
	z, err := d.whiten(ctx)
	if err != nil {
		return nil, err
	}
	centres, gap := support.Centres(z, s.centres)
	sharpness := 0.5 / math.Pow(bandwidth*max(gap, leastGap), 2)
	d.sharpness[0] = sharpness
	for i := range s.centres { // a small cloud repeats its centres
		centre := centres[i%len(centres)]
		d.heights[i] = -sharpness * simd.Dot(centre, centre)
		simd.Scale(d.slopes[i*s.features:][:s.features], centre, 2*sharpness)
	}
	s.fillActions(d, z, rng.New(s.Seed, "actions", round, t))
	for i, v := range d.row { // half as long in a file
		d.row[i] = float64(float32(v))
	}
	for a, action := range s.listed {
		copy(d.offsets[a*s.controls:], action)
	}
	d.basis, err = s.basisMap.at(ctx, d.row, c.features)
	if err != nil {
		return nil, err
	}
	gram, err := linalg.Gram(ctx, d.basis.T())
	if err != nil {
		return nil, err
	}
	for i := 1; i < s.basis(); i++ {
		penalty := kernelPenalty
		if i < s.polynomials() {
			penalty = polynomialPenalty
		}
		gram.Set(i, i, gram.At(i, i)*(1+jitter)+penalty)
	}
	d.factor, err = linalg.Factor(ctx, gram, 0)
	return d, err
}

// whiten sets the coordinates in which the cloud has unit covariance, and returns its own, a row for each.
func (d *draft) whiten(ctx context.Context) ([][]float64, error) {
	features, n := len(d.origin), len(d.cloud.features[0])
	centred := mat.NewDense(features, n, nil)
	for k, row := range d.cloud.features {
		for i, v := range row {
			if math.IsNaN(v) || math.IsInf(v, 0) {
				row[i] = 0
			}
		}
		d.origin[k] = stat.Mean(row, nil)
		simd.Affine(centred.RawRowView(k), row, 1, -d.origin[k])
	}
	covariance := mat.NewDense(features, features, nil)
	linalg.MulAdd(covariance, 1/float64(n), centred, centred.T(), 0)
	for k := range features {
		covariance.Set(k, k, covariance.At(k, k)*(1+thinnest)+grain*grain)
	}
	factor, err := linalg.Factor(ctx, covariance, 0)
	if err != nil {
		return nil, err
	}
	whitener, z := factor.Whitener(), mat.NewDense(features, n, nil)
	linalg.Mul(z, whitener.T(), centred)
	lengths := make([]float64, n)
	for k := range features {
		copy(d.whitener[k*(k+1)/2:], mat.Col(nil, k, whitener)[:k+1])
		simd.FMA(lengths, z.RawRowView(k), z.RawRowView(k), lengths)
	}
	d.radius[0] = math.Sqrt(floats.Max(lengths))
	return slices.Collect(slices.Chunk(z.RawMatrix().Data, n)), nil
}

// fillActions lists the actions to try. They vary about the affine law that fits the cloud's controls best,
// as much as those did. Some hold a control at 0 instead, since idling is often the cheapest.
// Listed actions are left to the caller.
func (s *solver) fillActions(d *draft, z [][]float64, random *rand.Rand) {
	n := float64(len(z[0]))
	residuals, units := make([][]float64, s.controls), make([]float64, s.controls)
	for k, applied := range d.cloud.controls {
		d.usual = append(d.usual, stat.Mean(applied, nil))
		residuals[k] = make([]float64, len(applied))
		simd.Affine(residuals[k], applied, 1, -d.usual[k])
		for j, coordinate := range z { // they are all but orthonormal
			gain := simd.Dot(residuals[k], coordinate) / (simd.Dot(coordinate, coordinate) + 1)
			simd.Axpy(residuals[k], -gain, coordinate)
			d.gain[k*s.features+j] = gain
		}
		units[k] = math.Sqrt(simd.Dot(residuals[k], residuals[k])/n) + leastMove*s.Unit(k)
		simd.Scale(residuals[k], residuals[k], 1/units[k])
	}
	if s.listed != nil {
		return
	}
	// The first action is the affine law, and the second idles. Up to two thirds are spread over the residuals.
	moves, _ := support.Centres(residuals, s.actions*2/3)
	for a := range s.actions {
		move, idleChance := moves[random.IntN(len(moves))], 0.0
		switch {
		case a == 0:
			move = make([]float64, s.controls)
		case a == 1:
			idleChance = 1
		case a-2 < len(moves):
			move = moves[a-2]
		case s.controls > 1:
			idleChance = 0.5
		default:
			move = []float64{random.NormFloat64()}
		}
		for k := range s.controls {
			if random.Float64() >= idleChance {
				d.offsets[a*s.controls+k] = d.usual[k] + units[k]*move[k]
				d.follows[a*s.controls+k] = 1
			}
		}
	}
}

// fit returns a column of coefficients for each row of values, which has a column for each state.
func (d *draft) fit(ctx context.Context, values *mat.Dense) (*mat.Dense, error) {
	moments, err := linalg.Product(ctx, d.basis, values.T())
	if err != nil {
		return nil, err
	}
	d.factor.SolveL(moments)
	d.factor.SolveLT(moments)
	return moments, nil
}
