package planner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"path/filepath"

	"example.com/planner/internal/progress"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/saved"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Save writes the model, with its candidates and a problem, for Load. The problem may be nil, and must be if
// it uses Go functions. The file holds every distinct run, because each is evidence for the next plan.
func (m *Model) Save(ctx context.Context, w io.Writer, p *problem.Problem) error {
	d, err := m.describe(p)
	if err != nil {
		return err
	}
	if err := cmp.Or(saved.WriteHeader(w), saved.WritePart(w, d), saved.WritePart(w, m.held.Runs())); err != nil {
		return err
	}
	if d.Candidates {
		if err := saved.WritePart(w, m.options.Candidates.Plans()); err != nil {
			return err
		}
	}
	if m.stream == nil {
		return nil
	}
	return m.stream.save(ctx, w)
}

func (m *Model) describe(p *problem.Problem) (d *saved.Model, err error) {
	o := m.options
	d = &saved.Model{
		Options: saved.Options{
			Estimator:  string(o.Estimator),
			Confidence: saved.Number(o.Confidence),
			Sigma:      saved.Number(o.Sigma), Lambda: saved.Number(o.Lambda),
			Angles: o.Angles, Degrees: o.Degrees,
			Refine: o.Refine, Seed: o.Seed,
		},
		Fit:        saved.Fit{Estimator: string(m.estimator), Census: saved.Census(m.census), Stretch: m.runs.Steps},
		Candidates: o.Candidates != nil,
	}
	if m.stream != nil {
		d.Stream = &saved.Stream{Runs: m.stream.runs, Digest: m.stream.digest}
		d.Shards = m.stream.shards.Len()
	}
	if m.learned != nil {
		d.Fit.Learned, err = json.Marshal(m.learned)
	}
	if err == nil && p != nil {
		d.Problem, err = p.YAML()
	}
	return d, err
}

func (s *stream) save(ctx context.Context, w io.Writer) error {
	var written sums
	for shard, err := range s.shards.Blocks(ctx) {
		if err == nil {
			err = saved.WritePart(w, shard)
		}
		if err != nil {
			return err
		}
		written.count(sample.Keyed(shard))
		progress.Report(ctx, "saving the runs", written.Runs, s.runs)
	}
	return s.check(written)
}

// Load reads a model that this release or an earlier one saved, and its problem, if any. It refuses
// a damaged file. If the log was too large for memory, Plan reads the file again, so it must stay.
func Load(ctx context.Context, path string) (m *Model, p *problem.Problem, err error) {
	r, err := saved.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer r.Close()
	d := &saved.Model{}
	m, err = read(ctx, path, r, d)
	if err != nil {
		return nil, nil, err
	}
	if d.Problem != "" {
		p, err = problem.Parse([]byte(d.Problem))
		if err != nil {
			return nil, nil, fmt.Errorf("%s: its problem: %w", path, err)
		}
	}
	if r.Format == 1 { // its runs are shuffled, and its coefficients are for a model that is no more
		held := m.held.Runs()
		held.Order = saved.OrderOf(held.IDs)
		if p != nil {
			d.Fit.Stretch, m.options.Degrees = p.Horizon, p.Degrees
		}
	}
	if err := m.restore(ctx, d.Fit); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, p, nil
}

// restore takes up the model that was saved, or learns one from the runs if none was.
func (m *Model) restore(ctx context.Context, fit saved.Fit) error {
	if fit.Learned == nil {
		return m.learn(ctx, fit.Stretch)
	}
	m.estimator = Estimator(fit.Estimator)
	m.prepare(fit.Stretch)
	m.learned = learner(m.estimator, m.options).Empty()
	if err := json.Unmarshal(fit.Learned, m.learned); err != nil {
		return err
	}
	return m.derive(ctx)
}

// read fills in the description, returns a model with its runs and options, and checks the rest of the file.
func read(ctx context.Context, path string, r *saved.Reader, d *saved.Model) (m *Model, err error) {
	held := new(trajectory.Set)
	m = &Model{held: sample.Hold(held)}
	if err := r.Next(d); err != nil {
		return nil, err
	}
	if err := r.Next(held); err != nil {
		return nil, err
	}
	o := d.Options
	m.census = sample.Census(d.Fit.Census)
	m.options, err = Options{
		Estimator:  Estimator(o.Estimator),
		Confidence: float64(o.Confidence),
		Sigma:      float64(o.Sigma), Lambda: float64(o.Lambda),
		Angles: o.Angles, Degrees: o.Degrees,
		Refine: o.Refine, Seed: o.Seed,
	}.resolved()
	if err == nil && d.Candidates {
		m.options.Candidates = new(trajectory.Set)
		err = r.Next(m.options.Candidates)
	}
	if err != nil {
		return nil, err
	}
	if d.Stream != nil {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		m.stream = &stream{runs: d.Stream.Runs, digest: d.Stream.Digest, shards: savedShards{absolute, r.Offset, d.Shards}}
	}
	for range d.Shards {
		if err := cmp.Or(ctx.Err(), r.Next(nil)); err != nil {
			return nil, err
		}
	}
	return m, r.End()
}

// savedShards are the shards in a model's file.
type savedShards struct {
	path   string
	offset int64
	count  int
}

func (s savedShards) Len() int { return s.count }

func (s savedShards) Blocks(context.Context) iter.Seq2[*trajectory.Set, error] {
	return func(yield func(*trajectory.Set, error) bool) {
		r, err := saved.Open(s.path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer r.Close()
		r.Offset = s.offset
		for range s.count {
			shard := new(trajectory.Set)
			err := r.Next(shard)
			if !yield(shard, err) || err != nil {
				return
			}
		}
	}
}
