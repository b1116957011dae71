package admm

import (
	"context"
	"fmt"

	"example.com/planner/internal/par"
)

// survey is what both controllers know at a control step: the state, where the last plans lead, and who will meet whom.
type survey struct {
	Fleet
	Options
	team    *par.Team
	errs    []error // for each vehicle
	tracker *tracker
	finders []neighbourFinder

	x        []float64
	t        int
	everyone []int
	tracks   [][]float64
	members  [][]int // of each vehicle's neighbourhood: itself, then its neighbours
}

func newSurvey(ctx context.Context, f Fleet, o Options) (*survey, error) {
	o, err := o.Resolved(f)
	if err != nil {
		return nil, err
	}
	workers := par.Workers()
	if o.Serial {
		workers = 1
	}
	s := &survey{
		Fleet: f, Options: o, team: par.NewTeam(workers), errs: make([]error, f.Size),
		tracker: f.newTracker(ctx, workers, o.Horizon),
		finders: make([]neighbourFinder, workers), members: make([][]int, f.Size),
	}
	for i := range f.Size {
		s.everyone, s.tracks = append(s.everyone, i), append(s.tracks, make([]float64, o.Horizon*s.tracker.width()))
	}
	return s, nil
}

// look completes the tracks, whose controls the caller has set, and chooses the neighbours.
func (s *survey) look(ctx context.Context, u, x []float64, t int) error {
	if states, controls := s.Size*len(s.Vehicle.States), s.Size*len(s.Std); len(x) != states || len(u) != controls {
		return fmt.Errorf("the fleet has %d states and %d controls, not %d and %d", states, controls, len(x), len(u))
	}
	s.x, s.t = x, t
	if err := s.tracker.complete(ctx, 0, s.everyone, s.tracks, x, t); err != nil {
		return err
	}
	return s.each(func(worker, i int) error {
		s.members[i] = s.finders[worker].find(s.members[i], i, s.Neighbours, s.tracks, s.tracker.width(), len(s.Std))
		return nil
	})
}

// each does something for all vehicles in parallel, and returns the first one's error.
func (s *survey) each(do func(worker, vehicle int) error) error {
	s.team.Each(s.Size, func(worker, i int) { s.errs[i] = do(worker, i) })
	for _, err := range s.errs {
		if err != nil {
			return err
		}
	}
	return nil
}
