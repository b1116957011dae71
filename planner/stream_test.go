package planner

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/embed"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// flights returns logged runs of the quadrotor, and options that stream them, with candidates from another log.
func flights(t testing.TB, runs int) (*system.System, *trajectory.Set, Options) {
	s, err := system.Open("quadrotor")
	require.NoError(t, err)
	log, err := s.Collect(t.Context(), system.CollectOptions{Runs: runs, Seed: 1})
	require.NoError(t, err)
	candidates, err := s.Collect(t.Context(), system.CollectOptions{Runs: 200, Seed: 2})
	require.NoError(t, err)
	return s, log, Options{SampleRuns: MinSampleRuns, Candidates: candidates}
}

// blocks is a source that counts its passes, and may change between them.
type blocks struct {
	sets   []*trajectory.Set
	passes int
	after  func(*blocks)
}

func inBlocks(runs *trajectory.Set, order []int, size int) *blocks {
	b := &blocks{}
	for some := range slices.Chunk(order, size) {
		b.sets = append(b.sets, runs.Select(some))
	}
	return b
}

func (b *blocks) Blocks(context.Context) iter.Seq2[*trajectory.Set, error] {
	return func(yield func(*trajectory.Set, error) bool) {
		if b.passes++; b.passes > 1 && b.after != nil {
			b.after(b)
		}
		for _, set := range b.sets {
			if !yield(set, nil) {
				return
			}
		}
	}
}

func upTo(n int) (order []int) {
	for i := range n {
		order = append(order, i)
	}
	return order
}

func shuffled(n int) []int { return rand.New(rand.NewPCG(3, 4)).Perm(n) }

func solved(t *testing.T, runs trajectory.Source, p *problem.Problem, o Options) *Result {
	t.Helper()
	r, err := Solve(t.Context(), runs, p, o)
	require.NoError(t, err)
	return r
}

func requireSameUpToRounding(t *testing.T, want, got *policy.Mixed) {
	t.Helper()
	require.Len(t, got.Mixture, len(want.Mixture))
	for i, entry := range want.Mixture {
		require.Equal(t, entry.Candidate, got.Mixture[i].Candidate)
		require.InDelta(t, entry.Weight, got.Mixture[i].Weight, 1e-4)
	}
	require.InDelta(t, want.Constraints[0].Risk, got.Constraints[0].Risk, 1e-5)
}

func TestAStreamedLogSupportsADeltaThatItsSampleCannot(t *testing.T) {
	s, log, o := flights(t, 12000)
	p := s.Task.WithDelta(0.016) // 256 runs without a failure show only 0.018
	source := inBlocks(log, upTo(log.Len()), 1000)
	r := solved(t, source, p, o)
	assert.Equal(t, RunCounts{Logged: 12000, Distinct: 12000, Independent: 12000}, r.Runs)
	assert.LessOrEqual(t, source.passes, 4)
	truth, err := s.Evaluate(t.Context(), r.Policy, system.EvaluateOptions{Trials: 100_000, Confidence: 0.99})
	require.NoError(t, err)
	assert.Less(t, truth.Risk, 0.016)
	assert.InDelta(t, truth.Risk, r.Policy.Constraints[0].Risk, 0.004)
}

func TestStreamingIgnoresBlocksOrderAndCopies(t *testing.T) {
	for _, estimator := range []Estimator{Stepwise, Residual, Direct} {
		t.Run(string(estimator), func(t *testing.T) {
			s, log, o := flights(t, 1500)
			o.Estimator = estimator
			p := s.Task.WithDelta(0.2)
			want := solved(t, log, p, o)
			require.Equal(t, want.Policy, solved(t, inBlocks(log, upTo(1500), 7), p, o).Policy)

			got := solved(t, inBlocks(log, append(shuffled(1500), upTo(700)...), 400), p, o)
			requireSameUpToRounding(t, want.Policy, got.Policy)
			require.Equal(t, RunCounts{Logged: 2200, Distinct: 1500, Independent: 1500}, got.Runs)
			if estimator == Direct {
				require.Contains(t, got.Notes[len(got.Notes)-1], "Nyström solve on 256 centres")
			}
		})
	}
}

func TestAStreamedLogAgreesWithTheSameLogInMemory(t *testing.T) {
	s, log, o := flights(t, 3000)
	p := s.Task.WithDelta(0.1)
	for _, o.Estimator = range []Estimator{Stepwise, Residual} {
		o.SampleRuns = 1000
		streamed := solved(t, log, p, o)
		o.SampleRuns = 0
		whole := solved(t, log, p, o)
		assert.Equal(t, whole.Runs, streamed.Runs)
		assert.InEpsilon(t, whole.Policy.Cost, streamed.Policy.Cost, 0.03, o.Estimator)
		truth, err := s.Evaluate(t.Context(), streamed.Policy, system.EvaluateOptions{Trials: 50_000})
		require.NoError(t, err)
		assert.Less(t, truth.Risk, 0.1)
	}
}

// The control is weak beside the noise, so a sample's estimate of its gain is about 10% off, and the log's 1%.
func TestStreamedCoefficientsComeFromEveryRun(t *testing.T) {
	s, err := system.Parse([]byte(`
states: [x]
controls: [u]
next: {x: "x + u + normal(0, 1)"}
logging: {controls: {u: "uniform(-1, 1)"}}
task: {horizon: 1, cost: {terminal: -x}}`))
	require.NoError(t, err)
	plan := trajectory.NewSet(nil, []string{"u"}, 1, 1)
	plan.U[0] = 0.9
	for seed := range uint64(4) {
		log, err := s.Collect(t.Context(), system.CollectOptions{Runs: 40_000, Seed: seed})
		require.NoError(t, err)
		for _, estimator := range []Estimator{Stepwise, Residual} {
			o := Options{Estimator: estimator, SampleRuns: MinSampleRuns, Candidates: plan}
			assert.InDelta(t, -0.9, solved(t, log, s.Task, o).Policy.Cost, 0.03, estimator)
		}
	}
}

func TestShortRunsMayAllComeLast(t *testing.T) {
	s, log, o := flights(t, 3000)
	for run := 2000; run < 3000; run++ { // they crash in plain view, by their first step
		log.End(run, 1)
		log.State(0, 0)[run] += 7
		log.State(1, 0)[run] += 7
		log.State(0, 2)[run] += 3
		log.State(1, 2)[run] += 3
	}
	for _, place := range shuffled(3000) { // in the file only: they did not come last in time
		log.Order = append(log.Order, float64(place))
	}
	p := s.Task.WithDelta(0.3)
	want := solved(t, log, p, o)
	require.Positive(t, want.Runs.Short-want.Runs.Lost)
	// A short run goes on with noise from its own shard, so the order moves a risk by a part of its standard error.
	got := solved(t, inBlocks(log, shuffled(3000), 500), p, o)
	require.Equal(t, want.Runs, got.Runs)
	require.InEpsilon(t, want.Policy.Cost, got.Policy.Cost, 0.005)
	require.InDelta(t, want.Policy.Constraints[0].Risk, got.Policy.Constraints[0].Risk, 0.01)
}

func TestRoundedCopiesInAStreamAreNotEvidence(t *testing.T) {
	s, log, o := flights(t, 1000)
	jittered := func(distinct, times int) *trajectory.Set {
		copies := log.Select(slices.Repeat(upTo(distinct), times))
		for i := range copies.X {
			copies.X[i] += 1e-12 * float64(i%1009+i/1009%997)
		}
		return copies
	}
	_, err := Solve(t.Context(), jittered(20, 200), s.Task, o)
	refusal := new(InfeasibleError)
	require.ErrorAs(t, err, &refusal)
	require.Equal(t, RunCounts{Logged: 4000, Distinct: 20, Independent: 20}, refusal.Runs)

	r := solved(t, jittered(1000, 4), s.Task.WithDelta(0.2), o)
	require.InEpsilon(t, 1000, r.Runs.Distinct, 0.4)
	require.Equal(t, r.Runs.Distinct, r.Runs.Independent)
	for _, rating := range r.Ratings {
		if rating.Bound != nil && rating.Risk[0] < 0.5 {
			risk := rating.Risk[0]
			require.GreaterOrEqual(t, rating.Bound[0], risk+2.3*math.Sqrt(risk*(1-risk)/float64(r.Runs.Distinct)))
		}
	}
}

func TestALogThatChangesBetweenPassesIsRefused(t *testing.T) {
	s, log, o := flights(t, 1200)
	for _, change := range []func(*blocks){
		func(b *blocks) { b.sets = nil },
		func(b *blocks) { b.sets[1].X[5]++ },
	} {
		source := inBlocks(log, upTo(1200), 400)
		source.after = change
		_, err := Solve(t.Context(), source, s.Task, o)
		require.ErrorIs(t, err, errLogChanged)
	}
}

func carry(into, from any) error {
	data, err := encode(from)
	if err != nil {
		return err
	}
	return decode(data, into)
}

// courier is a Mapper that sends everything through its encoding.
type courier struct{ shards [][]byte }

func (c *courier) Keep(_ context.Context, shard *trajectory.Set) error {
	data, err := shard.MarshalBinary()
	c.shards = append(c.shards, data)
	return err
}

func (c *courier) Map(ctx context.Context, sent *Task) (*Partial, error) {
	total, task := &Partial{}, &Task{}
	if err := carry(task, sent); err != nil {
		return nil, err
	}
	// A cluster finds the results of an earlier job by the task's bytes.
	first, _ := sent.MarshalBinary()
	for range 8 {
		if again, _ := sent.MarshalBinary(); !bytes.Equal(first, again) {
			return nil, errors.New("the task's bytes vary")
		}
	}
	for _, data := range c.shards {
		shard, received := &trajectory.Set{}, &Partial{}
		if err := shard.UnmarshalBinary(data); err != nil {
			return nil, err
		}
		part, err := task.Run(ctx, shard)
		if err == nil {
			err = carry(received, part)
		}
		if err != nil {
			return nil, err
		}
		total.Add(received)
	}
	return total, nil
}

func TestTasksAndResultsSurviveTheirEncoding(t *testing.T) {
	s, log, o := flights(t, 1000)
	log.End(3, 5)
	p := s.Task.WithDelta(0.3)
	require.False(t, *p.Constraints[0].BetweenSteps, "the option that gob alone would lose")
	for _, o.Estimator = range []Estimator{Stepwise, Residual, Direct} {
		o.Mapper = nil
		want := solved(t, log, p, o)
		remote, source := &courier{}, inBlocks(log, upTo(1000), 256)
		o.Mapper = remote
		require.Equal(t, want, solved(t, source, p, o))
		require.Equal(t, []int{4, 1}, []int{len(remote.shards), source.passes})
	}
}

func TestDirectAboveItsExactLimitSaysSoAndIgnoresOrder(t *testing.T) {
	s, err := system.Parse([]byte(drifter))
	require.NoError(t, err)
	const runs = embed.DefaultExactLimit + 1
	log, err := s.Collect(t.Context(), system.CollectOptions{Runs: runs})
	require.NoError(t, err)
	o := Options{Estimator: Direct, Candidates: log.Select(upTo(200))}
	want := solved(t, log, s.Task, o)
	require.Contains(t, want.Notes[len(want.Notes)-1], "Nyström solve on 1000 centres stands in, preconditioned")
	requireSameUpToRounding(t, want.Policy, solved(t, log.Select(shuffled(runs)), s.Task, o).Policy)
	require.InDelta(t, 0.415, want.Policy.Cost, 0.06)
}

func TestLawsAreRatedOnEveryShard(t *testing.T) {
	s, err := system.Open("integrator")
	require.NoError(t, err)
	log, err := s.Collect(t.Context(), system.CollectOptions{Runs: 4000, Seed: 1})
	require.NoError(t, err)
	p := s.Task.WithDelta(0.016) // 256 runs without a failure show only 0.018
	r := solved(t, log, p, Options{SampleRuns: MinSampleRuns, ClosedLoop: true, Mapper: &courier{}})
	assert.Equal(t, 4000, r.Runs.Independent)
	truth, err := s.Evaluate(t.Context(), r.Policy, system.EvaluateOptions{Trials: 50_000})
	require.NoError(t, err)
	assert.Less(t, truth.Risk, 0.016)
	assert.InEpsilon(t, truth.Cost, r.Policy.Cost, 0.05)
}
