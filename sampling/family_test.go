package sampling

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

func newSearch(t *testing.T, space Space, m Method, objective Objective[float64]) *Search[float64] {
	t.Helper()
	m.Unchecked = true
	family, err := NewFamily[float64](space, m, 1)
	require.NoError(t, err)
	search, err := NewSearch(family, objective, m, Options{Seed: 1})
	require.NoError(t, err)
	return search
}

func improve(t *testing.T, s *Search[float64], iterations int) []float64 {
	t.Helper()
	plan, err := s.Improve(context.Background(), iterations)
	require.NoError(t, err)
	return slices.Clone(plan)
}

// drawn returns one value of the last iteration's samples.
func drawn(s *Search[float64], value int) (values []float64) {
	for b := range s.Population {
		values = append(values, b.Value(value)...)
	}
	return values
}

var (
	line  = Space{Steps: 1, Std: []float64{2}, Start: []float64{1}}
	plane = Space{Steps: 1, Std: []float64{2, 0.5}, Start: []float64{1, -1}}
	flat  = PerPlan(func([]float64) float64 { return 7 })
	bowl  = PerPlan(func(u []float64) float64 { return 1.5 * (u[0] - 3) * (u[0] - 3) / 2 })
	ridge = PerPlan(func(u []float64) float64 { return (u[0]-4*u[1]-3)*(u[0]-4*u[1]-3) + u[0]*u[0] })
)

func TestExponentialWeightsGiveTheGaussianPosterior(t *testing.T) {
	m := Method{Weighting: Exponential{Temperature: 2, Scale: Unscaled}, Covariance: Natural, Samples: 200000}
	s := newSearch(t, line, m, bowl)
	precision := 1./4 + 1.5/2
	assert.InDelta(t, (1./4+1.5*3/2)/precision, improve(t, s, 1)[0], 0.01)
	improve(t, s, 1)
	assert.InEpsilon(t, 1/precision, stat.Variance(drawn(s, 0), nil), 0.02)
}

func TestLikelihoodTermMakesTheUpdateIndependentOfTheProposal(t *testing.T) {
	// Whatever the mean and widening, the target is N(0, 4/c) tilted by exp(-J/λ).
	for _, widening := range []float64{1, 2} {
		s := newSearch(t, line, Method{
			Weighting:  Exponential{Temperature: 2, Scale: Unscaled},
			Likelihood: Likelihood{Weight: 2, Widening: widening}, Samples: 100000,
		}, bowl)
		assert.InDelta(t, (1.5*3/2)/(widening/4+1.5/2), improve(t, s, 3)[0], 0.02)
	}
}

func TestCovarianceRulesAgainstDenseAlgebra(t *testing.T) {
	for _, m := range []Method{
		{Covariance: Natural, StepSize: 1}, {Covariance: Natural, StepSize: 0.4}, {Covariance: Gradient, StepSize: 0.1},
	} {
		m.Weighting, m.Samples = Elite{Fraction: 0.5}, 100000
		s := newSearch(t, plane, m, ridge)
		plan, a := improve(t, s, 1), m.StepSize
		// From the first mean and in units of the first deviation, the first distribution is N(0, I).
		mean, weighted, second := mat.NewVecDense(2, nil), mat.NewVecDense(2, nil), mat.NewSymDense(2, nil)
		x, y := drawn(s, 0), drawn(s, 1)
		for i, w := range s.weights {
			u := mat.NewVecDense(2, []float64{(x[i] - 1) / 2, (y[i] + 1) / 0.5})
			weighted.AddScaledVec(weighted, w, u)
			second.SymRankOne(second, w, u)
		}
		var change, want mat.Dense // the gradient in the second moment, and the new covariance
		var first mat.SymDense
		identity := mat.NewSymDense(2, []float64{1, 0, 0, 1})
		first.SymRankOne(identity, 1, mean)
		change.Sub(second, &first)
		weighted.SubVec(weighted, mean)
		mean.AddScaledVec(mean, a, weighted)
		if m.Covariance == Natural { // a step in the moments E[u] and E[uuᵀ]
			change.Scale(a, &change)
			first.SymRankOne(&first, -1, mean)
			want.Add(&first, &change)
		} else {
			change.Scale(-2*a, &change)
			change.Add(identity, &change)
			require.NoError(t, want.Inverse(&change))
			mean.MulVec(&want, mat.VecDenseCopyOf(mean))
		}
		assert.InDeltaSlice(t, []float64{1 + 2*mean.AtVec(0), -1 + 0.5*mean.AtVec(1)}, plan, 1e-9, m.Covariance)
		improve(t, s, 1)
		x, y = drawn(s, 0), drawn(s, 1)
		xy := stat.Covariance(x, y, nil)
		got := []float64{stat.Variance(x, nil) / 4, xy, xy, stat.Variance(y, nil) * 4}
		assert.InDeltaSlice(t, want.RawMatrix().Data, got, 0.015, m.Covariance)
	}
}

func TestAdaptedVarianceStopsAtItsFloor(t *testing.T) {
	for _, family := range []Kind{Gaussian, Mixture} {
		m := Method{Weighting: Elite{Fraction: 0.1}, Family: family, Components: 1, Covariance: Natural, Samples: 5000}
		s := newSearch(t, line, m, bowl)
		improve(t, s, 10)
		assert.InEpsilon(t, 0.01*4, stat.Variance(drawn(s, 0), nil), 0.1, family)
		s.family.Shift()
		improve(t, s, 1)
		assert.InEpsilon(t, 4, stat.Variance(drawn(s, 0), nil), 0.1, "a new last step starts wide")
	}
}

func TestOneComponentIsTheGaussian(t *testing.T) {
	space := Space{Steps: 3, Std: []float64{2, 0.5}, Lo: []float64{-1, -9}, Hi: []float64{2, 9}}
	elite := Elite{Fraction: 0.2} // whose samples a mixture measures all of
	want := improve(t, newSearch(t, space, Method{Weighting: elite}, ridge), 4)
	for _, family := range []Kind{Mixture, Stein} {
		s := newSearch(t, space, Method{Weighting: elite, Family: family, Components: 1}, ridge)
		assert.InDeltaSlice(t, want, improve(t, s, 4), 1e-9, family)
	}
}

func TestMixtureStepNeverLowersTheLikelihoodAndFindsBothWells(t *testing.T) {
	wells := PerPlan(func(u []float64) float64 { return math.Abs(math.Abs(u[0]) - 3) })
	method := Method{Weighting: Exponential{Temperature: 1, Scale: Unscaled}, Family: Mixture, Samples: 2000}
	s := newSearch(t, Space{Steps: 1, Std: []float64{1}}, method, wells)
	m := s.family.(*mixture[float64])
	likelihood := func(means, shares []float64) (total float64) {
		for i, u := range drawn(s, 0) {
			density := 0.0
			for l, share := range shares {
				density += share * distuv.Normal{Mu: means[l], Sigma: 1}.Prob(u)
			}
			total += s.weights[i] * math.Log(density)
		}
		return total
	}
	for range 15 {
		means, shares := slices.Concat(m.means...), slices.Clone(m.shares)
		improve(t, s, 1)
		assert.GreaterOrEqual(t, likelihood(slices.Concat(m.means...), m.shares), likelihood(means, shares))
	}
	assert.InDelta(t, -3, slices.Min(slices.Concat(m.means...)), 0.4)
	assert.InDelta(t, 3, slices.Max(slices.Concat(m.means...)), 0.4)
}

func TestSteinParticlesRepelAboutTheirMidpoint(t *testing.T) {
	resolved := newSearch(t, line, Method{}, flat).family.(*gaussian[float64]).space
	s := newStein[float64](resolved, Method{Components: 2, Samples: 2}, 1)
	s.particles[0][0], s.particles[1][0] = -1, 2
	_, sums := s.Size()
	s.Update(make([]float64, sums), 1)
	assert.Less(t, s.particles[0][0], -1.001)
	assert.InDelta(t, 1, s.particles[0][0]+s.particles[1][0], 1e-12)
}

// Two particles at 0 and 2 deviations have h = 4/log 2, so k = ½. The light one's shift counts as much as the other's.
func TestSteinStepIsThePublishedOne(t *testing.T) {
	s := newSearch(t, line, Method{Family: Stein, Components: 2}, flat).family.(*stein[float64])
	s.particles[0][0], s.particles[1][0] = 0, 4
	s.Update([]float64{0.9 * 1, 0.9, 0.1 * -3, 0.1}, 1)
	push := 0.1 * 2 * 2 / (4 / math.Ln2)
	assert.InDelta(t, 0+2*(1+0.5*(-3-push))/1.5, s.particles[0][0], 1e-9)
	assert.InDelta(t, 4+2*(-3+0.5*(1+push))/1.5, s.particles[1][0], 1e-9)
}

func TestTheJumpPresetResetsItsLastControl(t *testing.T) {
	m, err := Preset("jump")
	require.NoError(t, err)
	s := newSearch(t, Space{Steps: 2, Std: []float64{1}}, m, flat)
	s.family.SetMode([]float64{5, 6})
	s.family.Shift()
	assert.Equal(t, []float64{6, 0}, improve(t, s, 0))
}

func TestADeviationFollowsTheSearchWithinItsLimits(t *testing.T) {
	slope := PerPlan(func(u []float64) float64 { return u[0] })
	for _, family := range []Kind{Gaussian, Mixture, Stein} {
		space, m := line, Method{Family: family, Components: 1, Samples: 2000}
		space.MaxStd = []float64{30}
		rising, settling := newSearch(t, space, m, slope), newSearch(t, space, m, bowl)
		improve(t, rising, 30)
		assert.InEpsilon(t, 30, stat.StdDev(drawn(rising, 0), nil), 0.1, family)
		improve(t, settling, 30)
		assert.InEpsilon(t, 30./spreadRange, stat.StdDev(drawn(settling, 0), nil), 0.1, family)
	}
	assert.Equal(t, []float64{2}, line.Std, "the caller's slice is left alone")
}

func TestTruncatedDrawsHaveTheClosedFormMean(t *testing.T) {
	space := line
	space.Lo, space.Hi = []float64{0}, []float64{5}
	s := newSearch(t, space, Method{Truncated: true, Samples: 100000}, flat)
	improve(t, s, 1)
	z, u := distuv.UnitNormal, drawn(s, 0)
	assert.InDelta(t, 1+2*(z.Prob(-0.5)-z.Prob(2))/(z.CDF(2)-z.CDF(-0.5)), stat.Mean(u, nil), 0.015)
	assert.Positive(t, slices.Min(u))
	assert.Less(t, slices.Max(u), 5.0)
}

func TestRiskSensitiveSearchWithoutUncertaintyIsStochasticSearch(t *testing.T) {
	m := Method{Weighting: Exponential{Temperature: 2, Scale: Unscaled}, Samples: 100000, StepSize: 0.5}
	want := improve(t, newSearch(t, line, m, bowl), 1)
	m.Risk, m.Rollouts, m.Truncated = CVaR{Level: 0.5}, 4, true
	assert.InDeltaSlice(t, want, improve(t, newSearch(t, line, m, bowl), 1), 0.01)
}

func TestJumps(t *testing.T) {
	plain := improve(t, newSearch(t, line, Method{}, bowl), 3)
	assert.Equal(t, plain, improve(t, newSearch(t, line, Method{Jumps: Jumps{Std: []float64{9}}}, bowl), 3))
	harmless := Jumps{Probability: 0.1, Std: []float64{0}}
	assert.Equal(t, plain, improve(t, newSearch(t, line, Method{Jumps: harmless}, bowl), 3))

	s := newSearch(t, plane, Method{Jumps: Jumps{Probability: 0.05, Std: []float64{10, 4}}, Samples: 200000}, flat)
	improve(t, s, 1)
	assert.InEpsilon(t, 4+0.05*100, stat.Variance(drawn(s, 0), nil), 0.04)
	assert.InEpsilon(t, 0.25+0.05*16, stat.Variance(drawn(s, 1), nil), 0.04)
}

func TestShiftFollowsTheSpline(t *testing.T) {
	for stride, want := range map[int][]float64{1: {4, 12, 12}, 4: {1, 6, 12}} {
		s := newSearch(t, Space{Steps: 3, Std: []float64{1}, Start: []float64{0, 4, 12}, Stride: stride}, Method{}, flat)
		s.family.Shift()
		assert.Equal(t, want, improve(t, s, 0))
	}
}

func TestAFreshTailReturnsToTheStart(t *testing.T) {
	for _, m := range []Method{{}, {Covariance: Natural}, {Family: Mixture}, {Family: Stein}} {
		m.FreshTail = true
		s := newSearch(t, Space{Steps: 3, Std: []float64{1}, Start: []float64{1}}, m, flat)
		s.family.SetMode([]float64{5, 6, 7})
		s.family.Shift()
		assert.Equal(t, []float64{6, 7, 1}, improve(t, s, 0), m.Family)
	}
}
