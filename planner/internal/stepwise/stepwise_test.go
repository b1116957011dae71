package stepwise

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

const testSteps = 12

// plant starts a run, and returns its step.
type plant func(r *rand.Rand) func(x, u float64) float64

// simulate runs a plant from 0 under the controls that law chooses.
func simulate(p plant, runs int, law func(r *rand.Rand, x float64) float64) *trajectory.Set {
	r := rand.New(rand.NewPCG(1, 2))
	set := trajectory.NewSet([]string{"x"}, []string{"u"}, runs, testSteps)
	for i := range runs {
		step := p(r)
		for t := range testSteps {
			x := set.State(t, 0)[i]
			set.Control(t, 0)[i] = law(r, x)
			set.State(t+1, 0)[i] = step(x, set.Control(t, 0)[i])
		}
	}
	return set
}

var plants = map[string]plant{
	"hidden gain": func(r *rand.Rand) func(x, u float64) float64 {
		gain := 1 + 0.15*r.NormFloat64()
		return func(x, u float64) float64 { return 0.9*x + gain*u + 0.1*r.NormFloat64() }
	},
	"noise in proportion to the control": func(r *rand.Rand) func(x, u float64) float64 {
		return func(x, u float64) float64 { return 0.9*x + u + (0.03+0.3*math.Abs(u))*r.NormFloat64() }
	},
	"coloured noise": func(r *rand.Rand) func(x, u float64) float64 {
		wind := 0.1 * r.NormFloat64()
		return func(x, u float64) float64 {
			wind = 0.8*wind + 0.06*r.NormFloat64()
			return 0.9*x + u + wind
		}
	},
	"noise in the measurement": func(r *rand.Rand) func(x, u float64) float64 {
		truth := 0.1 * r.NormFloat64()
		return func(_, u float64) float64 {
			truth = 0.9*truth + u + 0.03*r.NormFloat64()
			return truth + 0.1*r.NormFloat64()
		}
	},
	"a late actuator": func(r *rand.Rand) func(x, u float64) float64 {
		last := 0.0
		return func(x, u float64) (next float64) {
			next, last = 0.9*x+last+0.1*r.NormFloat64(), u
			return next
		}
	},
	"saturation and a double well": func(r *rand.Rand) func(x, u float64) float64 {
		return func(x, u float64) float64 { return x + 0.3*math.Sin(2*x) + math.Tanh(2*u)/2 + 0.1*r.NormFloat64() }
	},
}

func fit(t *testing.T, log *trajectory.Set) (*Model, sample.Runs, *replay.Bank, *replay.Scan) {
	t.Helper()
	runs, domain := sample.Prepare(log, nil, 0)
	m, err := Fit(t.Context(), runs, domain)
	require.NoError(t, err)
	records, err := m.Records(t.Context(), runs, 0)
	require.NoError(t, err)
	return m, runs, replay.WholeBank(records), replay.NewScan(m, &problem.Problem{States: log.StateNames, Controls: log.ControlNames, Horizon: testSteps}, nil)
}

func steering(r *rand.Rand, x float64) float64 { return 0.25*(1.5-x) + 0.3*r.NormFloat64() }

// TestReplaysMatchMonteCarlo learns from logs under feedback, and predicts a plan in open loop.
func TestReplaysMatchMonteCarlo(t *testing.T) {
	const push = 0.2
	plan := replay.Case{Start: []float64{0}, Plan: make([]float64, testSteps)}
	for step := range plan.Plan {
		plan.Plan[step] = push
	}
	for name, p := range plants {
		t.Run(name, func(t *testing.T) {
			m, runs, bank, scan := fit(t, simulate(p, 3000, steering))
			paths, err := scan.Paths(t.Context(), plan, bank, bank.Runs)
			require.NoError(t, err)
			truth := simulate(p, 20_000, func(*rand.Rand, float64) float64 { return push })
			wantMean, wantSpread := stat.MeanStdDev(truth.State(testSteps, 0), nil)
			mean, spread := stat.MeanStdDev(paths.State(testSteps, 0), nil)
			assert.InDelta(t, wantMean, mean, 0.15*wantSpread)
			assert.InEpsilon(t, wantSpread, spread, 0.1)

			own := replay.LoggedCase(runs, 17, testSteps)
			paths, err = scan.Paths(t.Context(), replay.Case{Start: own.Start, Plan: own.Plan}, bank, 18)
			require.NoError(t, err)
			assert.InDelta(t, own.Logged[testSteps-1], paths.State(testSteps, 0)[17], 1e-9, "a record must give back its run")

			answer, err := m.Feedback(t.Context(), runs)
			require.NoError(t, err)
			assert.True(t, answer.Significant)
		})
	}
}

// TestTheForestFindsAHeavierTail has slips that are likelier at speed, which no change of scale describes.
func TestGlancesAreUnbiasedAndIndependent(t *testing.T) {
	const cases, replays, push = 2000, 8, 0.2
	m, _, bank, scan := fit(t, simulate(plants["hidden gain"], 3000, steering))
	plan := replay.Case{Start: []float64{0}, Plan: slices.Repeat([]float64{push}, testSteps)}
	p := scan.Problem.Clone()
	p.Constraints = []problem.Constraint{{Delta: 0.5, Reach: []problem.Region{{Expr: "x > 1.3"}}}}
	glances, err := replay.NewScan(m, p, nil).Glances(t.Context(), slices.Repeat([]replay.Case{plan}, cases), bank, replays)
	require.NoError(t, err)
	// x ends normal, about push·Σ 0.9ᵗ. Each case's failures are then binomial.
	gain, noise := (1-math.Pow(0.9, testSteps))/0.1, 0.1*math.Sqrt((1-math.Pow(0.81, testSteps))/0.19)
	risk := distuv.Normal{Mu: push * gain, Sigma: math.Hypot(0.15*push*gain, noise)}.CDF(1.3)
	mean, variance := stat.MeanVariance(each(glances[0], func(tally replay.Tally) float64 { return tally.Fails[0] }), nil)
	assert.InEpsilon(t, replays*risk, mean, 0.1)
	assert.InEpsilon(t, replays*risk*(1-risk), variance, 0.25)
}

func TestAnExactStateKeepsWhatTheLogCannotRuleOut(t *testing.T) {
	sum := func(*rand.Rand) func(x, u float64) float64 { return func(x, u float64) float64 { return x + u } }
	m, _, _, _ := fit(t, simulate(sum, 500, steering))
	assert.False(t, m.Outputs[0].Mean.uses(0), "the step is the control alone")

	tied := simulate(sum, 500, steering)
	for step := range testSteps { // the control is now a function of the state
		for run := range tied.Len() {
			x := tied.State(step, 0)[run] + float64(btoi(step == 0)*run)/500
			tied.State(step, 0)[run], tied.Control(step, 0)[run], tied.State(step+1, 0)[run] = x, -0.1*x, 0.9*x
		}
	}
	m, _, _, _ = fit(t, tied)
	assert.True(t, m.Outputs[0].Mean.uses(0) && m.Outputs[0].Mean.uses(1))
}

func TestTheForestFindsAHeavierTail(t *testing.T) {
	slipping := func(r *rand.Rand) func(x, u float64) float64 {
		return func(_, u float64) float64 {
			return u + 0.1*r.NormFloat64() - float64(btoi(u > 0.5 && r.Float64() < 0.1))
		}
	}
	m, runs, bank, scan := fit(t, simulate(slipping, 3000, func(r *rand.Rand, _ float64) float64 { return r.Float64() }))
	local, err := m.Local(t.Context(), runs, bank.Records)
	require.NoError(t, err)
	require.NotNil(t, local)
	plan := replay.Case{Start: []float64{0}, Plan: []float64{.3, .3, .3, .3, .3, .3, .7, .7, .7, .7, .7, .7}}
	paths, err := replay.NewScan(local, scan.Problem, nil).Paths(t.Context(), plan, replay.WholeBank(local.Ranks), local.Ranks.Runs)
	require.NoError(t, err)
	for step, want := range map[int]float64{3: 0, 9: 0.1} {
		slips := 0
		for _, x := range paths.State(step, 0) {
			slips += btoi(x < plan.Plan[step]-0.6)
		}
		assert.InDelta(t, want, float64(slips)/float64(paths.Len()), 0.003+want/3)
	}
}

func randomGram(n int) *mat.Dense {
	r, rows := rand.New(rand.NewPCG(3, 4)), mat.NewDense(3*n, n, nil)
	rows.Apply(func(int, int, float64) float64 { return r.NormFloat64() }, rows)
	var gram mat.Dense
	gram.Mul(rows.T(), rows)
	return &gram
}

func TestSweepingSolvesTheRidgeRegression(t *testing.T) {
	gram := randomGram(7)
	r := solveAll(gram)
	r.toggle(5)
	r.toggle(4)
	normal := mat.DenseCopyOf(gram.Slice(0, 4, 0, 4))
	for j := range 4 {
		normal.Set(j, j, normal.At(j, j)+ridge)
	}
	var want mat.Dense
	require.NoError(t, want.Solve(normal, gram.Slice(0, 4, 6, 7)))
	assert.InDeltaSlice(t, want.RawMatrix().Data, r.expansion(make([]Term, 6)).Coefs, 1e-9)
}

func TestAnEMStepMatchesDenseAlgebra(t *testing.T) {
	const q, runs, variance = 4, 300, 0.7
	r, spread := rand.New(rand.NewPCG(5, 6)), randomGram(q)
	sums := slices.Collect(slices.Chunk(make([]float64, q*(q+3)/2*runs), runs))
	ev := newEvidence([]int{q}, runs, sums)
	var prior mat.Dense
	prior.Apply(func(a, b int, v float64) float64 { return v * map[bool]float64{false: 1, true: 1 + 1e-4}[a == b] }, spread)
	require.NoError(t, prior.Inverse(&prior))
	moments, explained := mat.NewDense(q, q, nil), 0.0
	for run := range runs {
		effects, b := mat.NewDense(3, q, nil), mat.NewVecDense(q, nil)
		effects.Apply(func(int, int, float64) float64 { return r.NormFloat64() }, effects)
		var h, second, weighted mat.Dense
		h.Mul(effects.T(), effects)
		for a := range q {
			b.SetVec(a, r.NormFloat64())
			ev.b[a][run] = b.AtVec(a)
			for c := range a + 1 {
				ev.h[a*q+c][run] = h.At(a, c)
			}
		}
		second.Scale(1/variance, &h)
		second.Add(&second, &prior)
		require.NoError(t, second.Inverse(&second))
		var mean mat.VecDense
		mean.MulVec(&second, b)
		mean.ScaleVec(1/variance, &mean)
		second.RankOne(&second, 1, &mean, &mean)
		weighted.Mul(&h, &second)
		moments.Add(moments, &second)
		explained += 2*mat.Dot(b, &mean) - mat.Trace(&weighted)
	}
	moments.Scale(1.0/runs, moments)
	gotMoments, gotExplained := ev.posterior(spread.RawMatrix().Data).improve(variance)
	assert.InDeltaSlice(t, moments.RawMatrix().Data, gotMoments, 1e-8)
	assert.InEpsilon(t, explained, gotExplained, 1e-8)
}
