package calibration

import (
	"context"
	"fmt"

	"example.com/planner/internal/progress"
	"example.com/planner/system"
)

// Study is a grid of systems, sizes and kinds of log.
type Study struct {
	Solve    Solver
	Systems  []string
	Runs     []int
	Feedback []bool
	// Datasets is the number of logs in each cell. Their seeds count up from Seed.
	Datasets   int
	Seed       uint64
	Candidates int
	// Cache is a folder that keeps the oracles, or empty.
	Cache string
}

// Report is the result of a Study.
type Report struct {
	Oracles  []Baseline `json:"oracles"`
	Cells    []Cell     `json:"cells"`
	Outcomes []Outcome  `json:"datasets"`
}

// Run plans from every dataset in turn, so that each has all cores and its time means something.
func (s *Study) Run(ctx context.Context) (*Report, error) {
	report := new(Report)
	for _, name := range s.Systems {
		if err := s.add(ctx, report, name); err != nil {
			return nil, err
		}
	}
	report.Cells = Cells(report.Outcomes)
	return report, nil
}

func (s *Study) add(ctx context.Context, report *Report, name string) error {
	simulator, err := system.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = simulator.Close() }() // the result does not depend on it
	quiet, datasets := progress.With(ctx, nil), s.datasets()
	subject, err := NewSubject(quiet, simulator, s.Candidates, s.Cache)
	if err != nil {
		return err
	}
	report.Oracles = append(report.Oracles, subject.Baseline)
	for _, d := range datasets {
		outcome, err := subject.Try(quiet, s.Solve, d)
		if err != nil {
			return fmt.Errorf("%s, %+v: %w", name, d, err)
		}
		report.Outcomes = append(report.Outcomes, outcome)
		progress.Report(ctx, "datasets", len(report.Outcomes), len(s.Systems)*len(datasets))
	}
	return nil
}

func (s *Study) datasets() (all []Dataset) {
	for _, runs := range s.Runs {
		for _, feedback := range s.Feedback {
			for i := range s.Datasets {
				all = append(all, Dataset{runs, feedback, s.Seed + uint64(i)})
			}
		}
	}
	return all
}
