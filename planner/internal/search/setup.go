// Package search proposes new plans and feedback laws. It vouches for none: its own ratings are biased by the
// search, so it never sees the scenarios that will judge its proposals, only blends of them.
package search

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/rating"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
)

type node = vexpr.Node

// Proposer suggests candidates.
type Proposer func(ctx context.Context, s *Setup) ([]rating.Candidate, error)

// Setup is what a search may see, and what it aims at.
type Setup struct {
	Task *replay.Task
	// Pool holds the scenarios to search in.
	Pool *model.Scenarios
	Runs sample.Runs
	// Plans are some to start from, and Allowed says what each control may be set to.
	Plans   [][]float64
	Allowed []support.Allowed
	// Warm, if set, is a plan that is nearly right already. It is then the only one to start from.
	Warm []float64
	// Targets holds, for each constraint, about the greatest risk that can be bounded within its delta.
	Targets []float64
	// Ongoing asks for a law that does not depend on the step.
	Ongoing bool
	Seed    uint64
}

// A search draws on mostScenarios, or on half as many if their noise would have over mostNoise values.
const mostScenarios, mostNoise = 2048, 1 << 22

func poolSize(like *model.Scenarios) int {
	if len(like.Noise)/like.Count*mostScenarios > mostNoise {
		return mostScenarios / 2
	}
	return mostScenarios
}

// Blend returns scenarios that are like those of each reading in turn, but new. Each has the noise a·cos φ + b·sin φ of
// two others, which keeps its covariance, and a start and hidden parameters that lean a little toward another's.
func Blend(readings []*model.Scenarios, periods []float64, seed uint64) *model.Scenarios {
	random := rng.New(seed, "blends")
	var parts []*model.Scenarios
	for _, reading := range readings {
		parts = append(parts, blended(reading, periods, random))
	}
	pool := parts[0]
	for i := range pool.Count {
		from := parts[i%len(parts)]
		for _, field := range [][2][]float64{{pool.Hidden, from.Hidden}, {pool.Noise, from.Noise}} {
			for at := i; at < len(field[0]) && from != pool; at += pool.Count {
				field[0][at] = field[1][at]
			}
		}
	}
	return pool
}

func blended(s *model.Scenarios, periods []float64, random *rand.Rand) *model.Scenarios {
	const lean = 0.3
	size := poolSize(s)
	own, first, second := make([]int, size), make([]int, size), make([]int, size)
	cos, sin := make([]float64, size), make([]float64, size)
	for i := range own {
		own[i], first[i], second[i] = i%s.Count, random.IntN(s.Count), random.IntN(s.Count)
		sin[i], cos[i] = math.Sincos(2 * math.Pi * random.Float64())
	}
	pool := s.Select(own)
	clear(pool.Lost)
	for i, row := range s.Rows(s.Noise) {
		mean := simd.Sum(row) / float64(s.Count)
		for lane := range size {
			pool.Noise[i*size+lane] = mean + cos[lane]*(row[first[lane]]-mean) + sin[lane]*(row[second[lane]]-mean)
		}
	}
	rows := slices.Concat(s.Rows(s.Start), s.Rows(s.Memory), s.Rows(s.Hidden))
	for i, into := range slices.Concat(pool.Rows(pool.Start), pool.Rows(pool.Memory), pool.Rows(pool.Hidden)) {
		mean := stat.Mean(rows[i], nil)
		lo, hi := simd.MinMax(rows[i])
		for lane, v := range into {
			other := rows[i][first[lane]]
			if i < len(periods) && periods[i] > 0 {
				into[lane] += lean * lean * support.Offset(other, v, periods[i])
			} else {
				into[lane] = min(max(mean+math.Sqrt(1-lean*lean)*(v-mean)+lean*(other-mean), lo), hi)
			}
		}
	}
	return pool
}

// Confine returns the allowed controls nearest to those wanted. A plan has no states, so it cannot keep to walls.
func (s *Setup) Confine(g *vexpr.Graph, wanted []node, step support.Step, past replay.Past) []node {
	step.Previous = past.Last
	u := make([]node, len(wanted))
	for k := range u {
		u[k] = s.Task.Region.Confine(g, k, s.Allowed[k], wanted[k], step, past.Known)
	}
	past.Hold(u)
	return u
}

// Outside returns whether a law's step has left the data.
func (s *Setup) Outside(g *vexpr.Graph, step support.Step, u []node, past replay.Past) node {
	step.Controls, step.Previous = u, past.Or(u)
	broken := s.Task.Region.Broken(g, step)
	return g.Any(broken[:]...)
}

// Unit returns about how much a control varied in the log.
func (s *Setup) Unit(control int) float64 { return s.Task.Region.Control(control).Unit }

func (s *Setup) horizon() int { return s.Task.Problem.Horizon }

// steady returns the plan that holds each control at its logged mean.
func (s *Setup) steady() (plan []float64) {
	for at := range s.horizon() * len(s.Allowed) {
		plan = append(plan, s.Task.Region.Control(at%len(s.Allowed)).Mean)
	}
	return plan
}
