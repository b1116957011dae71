package policy

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// Runner starts any number of runs of a policy. They share its scratch memory: use them from one goroutine at a time.
type Runner struct {
	policy   *Mixed
	machines []*machine
}

// NewRunner validates the policy and prepares it. The policy must not change afterwards.
func (m *Mixed) NewRunner() (*Runner, error) {
	if err := m.Validate(); err != nil {
		return nil, err
	}
	r := &Runner{policy: m}
	for _, l := range m.Programs() {
		r.machines = append(r.machines, newMachine(l))
	}
	return r, nil
}

// Start begins a run of the entry that draw, a uniform number in [0, 1), selects.
func (r *Runner) Start(draw float64) *Run { return r.Follow(r.policy.Pick(draw)) }

// Follow begins a run of the entry with the given index. The policy's risks do not hold for a chosen entry.
func (r *Runner) Follow(entry int) *Run {
	law := r.machines[entry].law
	return &Run{
		policy: r.policy, machine: r.machines[entry],
		controls: make([]float64, len(law.Controls)), memory: make([]float64, len(law.Next)),
	}
}

// Start draws the entry for one run, which shares nothing with others. Draw once, before the run starts: the risks
// hold for the mixture, not for its likeliest entry. If the policy is not valid, Act says so.
func (m *Mixed) Start(random *rand.Rand) *Run {
	runner, err := m.NewRunner()
	if err != nil {
		return &Run{invalid: err}
	}
	return runner.Start(random.Float64())
}

// Run is one run of a policy of either kind.
type Run struct {
	policy           *Mixed
	invalid          error
	machine          *machine
	controls, memory []float64
	step             int64
	outside          bool
}

// Act returns the controls of the next step, in the order of Controls. They are finite and within Limits, and
// the following call overwrites them. It allocates nothing, and after an error the run is as it was.
//
// state is in the order of States. exogenous holds the signals of this step, then those of the next, and so on for
// Preview steps ahead; an open-loop policy needs none.
func (r *Run) Act(state []float64, exogenous ...float64) ([]float64, error) {
	if err := r.check(state, exogenous); err != nil {
		return nil, err
	}
	r.outside = r.machine.act(r.controls, r.memory, state, exogenous, r.step)
	r.step++
	return r.controls, nil
}

func (r *Run) check(state, exogenous []float64) error {
	if r.invalid != nil {
		return r.invalid
	}
	m, law := r.policy, r.machine.law
	switch {
	case !m.Ongoing && r.step >= int64(m.Horizon()):
		return fmt.Errorf("the policy ends after %d steps; start a new run", m.Horizon())
	case len(state) != law.States && law.States > 0 || !allFinite(state):
		return fmt.Errorf("the state is %v, and must be a finite number for each of %q", slices.Clone(state), m.States)
	case len(exogenous) != law.signals() && m.Closed():
		return fmt.Errorf("there are %d exogenous values, and must be %d: each of %q for 0 to %d steps ahead",
			len(exogenous), law.signals(), m.Exogenous, m.Preview)
	case !allFinite(exogenous):
		return fmt.Errorf("the exogenous values are %v, and must be finite", slices.Clone(exogenous))
	}
	return nil
}

// Outside reports whether, at the last step, the run was outside what the policy was rated on.
// The promise does not cover such a run.
func (r *Run) Outside() bool { return r.outside }
