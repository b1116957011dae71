// Package policy holds a mixed policy: a few control sequences or feedback laws, of which one is drawn before
// each run. It reads, runs and exports them with the standard library only, so that the program on a robot can
// import it without cgo.
package policy

import "math/rand/v2"

// EstimatedFromLogs is the Basis of risks that were inferred from logged runs,
// not measured on fresh runs of the policy.
const EstimatedFromLogs = "estimated from logs"

// Mixed is a probability distribution over open-loop control sequences, or over feedback laws.
// All of its ranges are finite, and written [low, high].
type Mixed struct {
	// Format is that of the file that was read. Write sets it anew.
	Format int `json:"format"`
	// States may be empty for control sequences without an Envelope.
	States    []string `json:"states,omitempty"`
	Controls  []string `json:"controls"`
	Exogenous []string `json:"exogenous,omitempty"`
	// Preview is how many steps ahead a law sees the exogenous signals.
	Preview int `json:"preview,omitempty"`
	// Steps is the horizon of laws. It defaults to the height of their tables, if that is above 1.
	Steps int `json:"horizon,omitempty"`
	// Ongoing laws go on past the horizon. Their risks are for each stretch of that length.
	Ongoing bool `json:"ongoing,omitempty"`
	// Limits holds a range for each control, which no law leaves. It may be nil.
	Limits [][2]float64 `json:"limits,omitempty"`
	// From says in words which start the promise is for.
	From string `json:"start,omitempty"`
	// Starts holds, for each state, the range of the starts that were rated. It may be nil.
	Starts [][2]float64 `json:"starts,omitempty"`
	// Estimator names the method that rated the entries.
	Estimator string `json:"estimator"`
	// Confidence is the level at which each RiskBound holds.
	Confidence float64 `json:"confidence"`
	// Basis says where Cost and the risks come from, such as EstimatedFromLogs.
	Basis string `json:"basis,omitempty"`
	// Cost is the expected cost of a run.
	Cost        float64      `json:"cost"`
	Mixture     []Entry      `json:"mixture"`
	Constraints []Constraint `json:"constraints"`
	// Problem is the YAML of the problem solved, with its horizon filled in. Its start lists the states that were
	// fixed; the others start as the logged runs did. It is empty if the problem used Go functions.
	Problem string `json:"problem,omitempty"`
}

// Sequence holds a row of controls per step, in the order of Mixed.Controls.
type Sequence = [][]float64

// Entry is one control sequence U or one Law, and the probability of drawing it.
type Entry struct {
	Weight float64 `json:"weight"`
	// Candidate is the run that U came from, as an int64 or a string, or nil for a plan that the planner made.
	Candidate any      `json:"candidate"`
	U         Sequence `json:"u,omitempty"`
	// Envelope is the range, by [step][state], within which U was rated. It is nil if unknown.
	Envelope [][][2]float64 `json:"envelope,omitempty"`
	Law      *Law           `json:"law,omitempty"`
}

// Constraint is what is known of the probability that a run fails one constraint.
type Constraint struct {
	Name  string  `json:"name"`
	Delta float64 `json:"delta"`
	// Risk is the estimate, and RiskBound its upper bound, or nil if the estimator has none.
	Risk      float64  `json:"risk"`
	RiskBound *float64 `json:"risk_bound"`
	// Price is the dual value: the cost saved per unit of extra delta, at the margin.
	Price float64 `json:"price"`
}

// Closed reports whether the entries are feedback laws.
func (m *Mixed) Closed() bool { return len(m.Mixture) > 0 && m.Mixture[0].Law != nil }

// Horizon returns the number of steps that the promise is for.
func (m *Mixed) Horizon() int {
	if !m.Closed() {
		return len(m.Mixture[0].U)
	}
	if rows := m.Mixture[0].Law.rows(); m.Steps == 0 && rows > 1 {
		return rows
	}
	return m.Steps
}

// Sample draws the sequence for one run of an open-loop policy. Draw once, before the run starts, and
// follow it to the end: the risks hold for the mixture, not for its likeliest entry.
// It panics for a closed-loop policy, which has no sequences: use Start, which serves both kinds.
func (m *Mixed) Sample(r *rand.Rand) Sequence {
	if m.Closed() {
		panic("policy: Sample of a closed-loop policy; use Start")
	}
	return m.Mixture[m.Pick(r.Float64())].U
}

// Pick returns the index of the entry that a uniform number in [0, 1) selects. It is never one of weight 0.
func (m *Mixed) Pick(uniform float64) (picked int) {
	for i := range m.Mixture {
		if weight := m.Mixture[i].Weight; weight > 0 {
			picked = i
			uniform -= weight
			if uniform < 0 {
				break
			}
		}
	}
	return picked
}
