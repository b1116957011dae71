// Package system holds simulators: equations in YAML, Go values, or external
// processes. It records their runs and measures policies on them.
package system

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"example.com/planner/internal/dynamics"
	"example.com/planner/internal/spell"
	"example.com/planner/internal/yamlfile"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Simulator is a system written in Go. If it is an io.Closer, System.Close closes it.
type Simulator interface {
	// Step sets next to the states that follow x under the controls u at step t, for a batch
	// of runs. u holds the controls and then the definition's Inputs. Whatever else is random,
	// hidden parameters included, must be a function of the run's seed and t.
	// Step is called concurrently, and must not keep its arguments.
	Step(ctx context.Context, next, x, u trajectory.Batch, t int, seeds []uint64) error
}

// Starter is a Simulator that draws its own first states. Definition.Start overrides them.
type Starter interface {
	Start(ctx context.Context, x trajectory.Batch, seeds []uint64) error
}

// System is a checked simulator. It is read-only and safe for concurrent use.
type System struct {
	// Definition has every default filled in.
	Definition

	model   dynamics.Model
	logging Controller
	source  string // the file, for messages
	doc     *yamlfile.Document
}

// New checks a definition and returns its system.
func New(d Definition) (*System, error) {
	if err := d.loadMuJoCo(); err != nil {
		return nil, err
	}
	if err := d.complete(); err != nil {
		return nil, err
	}
	s := &System{Definition: d}
	if d.Process != nil {
		s.Simulator = newProcess(*d.Process, d.States, slices.Concat(d.Controls, d.Inputs))
	}
	return s, s.compile()
}

// compile derives the model and the logging controller from the definition.
func (s *System) compile() error {
	s.model = dynamics.Model{
		States: s.States, Controls: s.Controls, Bounds: s.Bounds, Constants: s.Constants,
		Parameters: s.Parameters, Start: s.Start, Let: s.Let, Next: s.Next,
		Signals: s.signals(), Exogenous: s.Exogenous, Learned: s.learned,
		Simulator: s.Simulator, Inputs: s.Inputs, Nominal: s.model.Nominal,
	}
	if err := s.model.Check(); err != nil {
		return err
	}
	s.logging = s.Logging.Controller
	if s.logging != nil {
		return nil
	}
	act, err := s.law().Stepwise(&s.model)
	s.logging = func(runs Runs) Actor {
		return func(ctx context.Context, u, x trajectory.Batch, t int) error {
			return act(ctx, dynamics.Runs(runs), u, x, t)
		}
	}
	return err
}

// Logger returns the logging controller.
func (s *System) Logger() Controller { return s.logging }

func (s *System) law() *dynamics.Law {
	return &dynamics.Law{Draws: s.Logging.Draws, Let: s.Logging.Let, Controls: s.Logging.Controls}
}

// Model returns the seam by which this module's own packages add the system to a scan.
func (s *System) Model() *dynamics.Model { return &s.model }

// Nominal returns the system with every draw in its equations at its central value:
// no noise, and mean parameters. A Simulator is given the seed 0 for every run.
func (s *System) Nominal() *System {
	out := *s
	out.model.Nominal = true
	return &out
}

// With returns the system with some constants changed, or hidden parameters fixed.
func (s *System) With(values map[string]float64) (*System, error) {
	if len(values) == 0 {
		return s, nil
	}
	out := *s
	out.Constants, out.Parameters = maps.Clone(s.Constants), maps.Clone(s.Parameters)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if _, ok := s.Constants[name]; ok {
			out.Constants[name] = values[name]
		} else if _, ok := s.Parameters[name]; ok {
			out.Parameters[name] = literal(values[name])
		} else {
			return nil, spell.Unknown("constant or parameter", name, slices.Concat(keys(s.Constants), keys(s.Parameters)))
		}
	}
	return &out, out.compile()
}

// StartingAt returns the system with the first value of some states fixed. The others are still drawn.
func (s *System) StartingAt(start map[string]float64) *System {
	out := *s
	out.Start = maps.Clone(s.Start)
	for name, value := range start {
		out.Start[name] = literal(value)
	}
	out.model.Start = out.Start
	return &out
}

// Logged returns the states that logs show: all but Hidden.
func (d *Definition) Logged() []string {
	return slices.DeleteFunc(slices.Clone(d.States), func(name string) bool { return slices.Contains(d.Hidden, name) })
}

// Bound returns the range of a control under both the system and a problem.
// Its ends are swapped if the two do not overlap.
func (d *Definition) Bound(p *problem.Problem, control string) (lo, hi float64) {
	bound := p.Bound(control)
	if limit, ok := d.Bounds[control]; ok {
		return max(bound[0], limit[0]), min(bound[1], limit[1])
	}
	return bound[0], bound[1]
}

// Complete fills in a problem's missing states, controls, exogenous signals and constraint
// names from the system, and checks that it is valid and fits the system.
func (d *Definition) Complete(p *problem.Problem) error {
	if len(p.States) == 0 {
		p.States = d.Logged()
	}
	if len(p.Controls) == 0 {
		p.Controls = d.Controls
	}
	if p.Exogenous == nil {
		isState := func(name string) bool { return slices.Contains(p.States, name) }
		p.Exogenous = slices.DeleteFunc(keys(d.Exogenous), isState)
	}
	p.NameConstraints()
	if err := p.Validate(); err != nil {
		return err
	}
	return d.fits(p)
}

// DecodeMPC reads the file's mpc section into dst, as strictly as the rest, and
// then calls check. An error from check at a path within the section gets its line.
func (s *System) DecodeMPC(dst any, check func() error) error {
	if s.doc == nil {
		return check()
	}
	at := yamlfile.Path{"mpc"}
	err := s.doc.DecodeAt(at, dst)
	if err == nil {
		err = s.doc.Locate(at.Wrap(check()))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.source, err)
	}
	return nil
}

// Close ends the system's external process or Simulator, for the systems derived from it too.
func (s *System) Close() error {
	if closer, ok := s.Simulator.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

func literal(v float64) string { return strconv.FormatFloat(v, 'e', -1, 64) }

func keys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
