package mpc

import (
	"context"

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

func (p *rolloutProgram[T]) newSearch(seed uint64, serial bool, now *situation) (search, error) {
	s := p.setup
	family, err := sampling.NewFamily[T](s.space, s.Method, seed)
	if err != nil {
		return nil, err
	}
	objective := p.newRollouts(now)
	objective.shared = !serial && s.Model.Simulator == nil && s.Method.Samples <= s.tile()
	loop, err := sampling.NewSearch(family, objective.costs, s.Method, sampling.Options{Seed: seed, Serial: serial, Tile: s.tile()})
	if err == nil && s.onGPU && s.resides() {
		err = loop.Reside(objective.residentScores)
	}
	return typedSearch[T]{loop, family}, err
}

// tile returns a number of samples that leaves work for several cores and repays a scan's set-up.
func (s *Setup) tile() int {
	switch work := s.Method.Samples; {
	case s.Model.Process != nil || s.onGPU:
		return work // they answer one request at a time
	case s.Model.Simulator != nil:
		return 8
	case work <= 128 || s.Method.Rollouts > 1:
		return 64
	case work < 2048:
		return 128
	}
	return 256
}
