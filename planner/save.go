package planner

import (
	"cmp"
	"context"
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
func (m *Model) Save(ctx context.Context, w io.Writer, p *problem.Problem) (err error) {
	d := &saved.Model{Keys: m.fit.Runs.Keys, Candidates: m.options.Candidates != nil}
	if p != nil {
		if d.Problem, err = p.YAML(); err != nil {
			return err
		}
	}
	saved.Store(&d.Options, &m.options)
	saved.Store(&d.Fit, &m.fit)
	if saved.Store(&d.Stream, &m.mapper); m.mapper != nil {
		d.Shards = m.mapper.shards.Len()
	}
	if err := saved.WriteHeader(w); err != nil {
		return err
	}
	if err := saved.WritePart(w, d); err != nil {
		return err
	}
	if err := saved.WritePart(w, m.fit.Runs.Set); err != nil {
		return err
	}
	if d.Candidates {
		if err := saved.WritePart(w, m.options.Candidates.Plans()); err != nil {
			return err
		}
	}
	if m.mapper == nil {
		return nil
	}
	return m.mapper.save(ctx, w)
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
		progress.Report(ctx, "saving the runs", written.Runs, s.Runs)
	}
	return s.check(written)
}

// Load reads a model that this release or an earlier one saved, and its problem, if any. It refuses
// a damaged file. If the log was too large for memory, Plan reads the file again, so it must stay.
func Load(ctx context.Context, path string) (*Model, *problem.Problem, error) {
	r, err := saved.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer r.Close()
	d, m := &saved.Model{}, &Model{}
	if err := m.read(ctx, path, r, d); err != nil {
		return nil, nil, err
	}
	switch {
	case m.fit.Estimator == Direct:
		err = m.fitDirect(ctx) // its factor would be far larger than the runs
	case m.fit.Stepwise != nil || m.fit.Residual != nil:
		if err = m.inferRecords(ctx); err == nil {
			err = m.fitOpinions(ctx)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	if d.Problem == "" {
		return m, nil, nil
	}
	p, err := problem.Parse([]byte(d.Problem))
	if err != nil {
		return nil, nil, fmt.Errorf("%s: its problem: %w", path, err)
	}
	return m, p, nil
}

// read fills in the description and the model, and checks the rest of the file.
func (m *Model) read(ctx context.Context, path string, r *saved.Reader, d *saved.Model) error {
	if err := r.Next(d); err != nil {
		return err
	}
	saved.Restore(&m.options, &d.Options)
	saved.Restore(&m.fit, &d.Fit)
	saved.Restore(&m.mapper, &d.Stream)
	m.fit.Runs = sample.Runs{Set: new(trajectory.Set), Keys: d.Keys}
	if err := r.Next(m.fit.Runs.Set); err != nil {
		return err
	}
	if d.Candidates {
		m.options.Candidates = new(trajectory.Set)
		if err := r.Next(m.options.Candidates); err != nil {
			return err
		}
	}
	if m.mapper != nil {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		m.mapper.shards = savedShards{absolute, r.Offset, d.Shards}
	}
	for range d.Shards {
		if err := cmp.Or(ctx.Err(), r.Next(nil)); err != nil {
			return err
		}
	}
	return r.End()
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
			if err := r.Next(shard); !yield(shard, err) || err != nil {
				return
			}
		}
	}
}

// Steps returns the length of the runs that the model was fitted to.
func (m *Model) Steps() int { return m.fit.Runs.Steps }
