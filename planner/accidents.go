package planner

import (
	"context"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/support"
)

// readEndings settles what the short runs mean. Accidents that cluster in one place belong to that place.
func (s *setting) readEndings(ctx context.Context) error {
	runs, counts := s.runs, &s.result.Runs
	endings, err := replay.FindEndings(ctx, s.result.Problem, runs.Set)
	if err != nil {
		return err
	}
	s.own, s.StopAtGoal = s.Model.scenarios, endings.AtGoal && !s.result.Problem.Ongoing
	lost := endings.Unexplained
	const fragments = 0.75 // where so many runs end early, that is how the log was cut
	fragmented := s.options.ClosedLoop && float64(len(lost)) > fragments*float64(runs.Len())
	if fragmented {
		lost = nil
	}
	var crashes []support.Moment
	for _, run := range lost {
		if runs.Length(run) > 0 {
			crashes = append(crashes, support.Moment{Run: run, Step: runs.Length(run) - 1})
		}
	}
	if region := s.Region.WithHazard(runs.Set, crashes); region != nil && len(crashes) == len(lost) {
		s.Region, lost = region, nil
	}
	s.placeJolts()
	s.own = withLost(s.own, lost)
	counts.Short, counts.Lost = s.scaleUp(endings.Short), s.scaleUp(int(simd.Sum(s.own.Lost)))
	counts.Independent = s.scaleUp(s.independent(fragmented))
	return nil
}

// placeJolts looks for places in which the largest errors cluster.
func (s *setting) placeJolts() {
	s.place(s.own.Leaps)
	for _, jolts := range replay.Jolts(s.own) {
		if s.place(jolts) {
			return
		}
	}
}

// place reports whether some jolts cluster. If so, it makes a hazard of their place and takes them out of the noise.
func (s *setting) place(jolts []support.Moment) bool {
	region := s.Region.WithHazard(s.runs.Set, jolts)
	if region == nil {
		return false
	}
	s.Region, s.own = region, replay.Without(s.own, jolts)
	return true
}
