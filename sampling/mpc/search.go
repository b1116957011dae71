package mpc

import (
	"context"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/sampling"
)

// search is a sampling.Search and its family, in either precision.
type search interface {
	Improve(ctx context.Context, iterations int) ([]float64, error)
	Shift()
	health() sampling.Health
}

type typedSearch[T sampling.Float] struct {
	*sampling.Search[T]
	sampling.Family[T]
}

func (s typedSearch[T]) health() sampling.Health { return s.Health }

func newTypedSearch[T sampling.Float](
	s *Setup, costs sampling.Objective[T], seed uint64, serial bool,
) (typedSearch[T], error) {
	family, err := sampling.NewFamily[T](s.space, s.Method, seed)
	if err != nil {
		return typedSearch[T]{}, err
	}
	o := sampling.Options{Seed: seed, Serial: serial, Tile: s.tile(simd.TileLanes[T]())}
	loop, err := sampling.NewSearch(family, costs, s.Method, o)
	return typedSearch[T]{loop, family}, err
}

func (p *rolloutProgram[T]) newSearch(seed uint64, serial bool, now *situation) (search, error) {
	s, objective := p.setup, p.newRollouts(now)
	objective.shared = !serial && s.Model.Simulator == nil && s.Method.Samples <= s.tile(simd.TileLanes[T]())
	loop, err := newTypedSearch(s, objective.costs, seed, serial)
	if err == nil && s.onGPU && s.resides() {
		err = loop.Reside(objective.residentScores)
	}
	return loop, err
}

func (s *Setup) newPlainSearch(seed uint64, serial bool, now *situation) (search, error) {
	return newTypedSearch(s, s.newPlainRollouts(now).costs, seed, serial)
}

// tile returns a number of samples that leaves work for several cores and repays a scan's set-up.
// A scan works on so many lanes at once, and takes as long for fewer.
func (s *Setup) tile(lanes int) int {
	switch work := s.Method.Samples; {
	case s.Model.Process != nil || s.onGPU:
		return work // they answer one request at a time
	case s.Model.MuJoCo != nil:
		return 8 // a step takes microseconds
	case s.Model.Simulator != nil:
		return 64
	case work <= 128 || s.Method.Rollouts > 1:
		return max(64, lanes)
	case work < 2048:
		return 128
	}
	return 256
}
