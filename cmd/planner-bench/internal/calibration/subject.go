package calibration

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"example.com/planner/compare"
	"example.com/planner/internal/rng"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// Systems are those that the estimators were developed on.
var Systems = []string{
	"quadrotor", "room", "ferry", "fermenter", "lander", "crane", "train",
	"rover", "battery", "parafoil", "fishery", "tanks", "tram", "outbreak",
}

// HeldOut are systems written after the estimators were settled. They are reported apart.
var HeldOut = []string{"infusion", "submarine", "turbine"}

// Subject is a system with its one set of candidates, and the truth about them.
type Subject struct {
	System     *system.System
	Candidates *trajectory.Set
	Baseline
}

// Baseline sums up the oracle of a subject.
type Baseline struct {
	System string `json:"system"`
	// Cost is the oracle's.
	Cost float64 `json:"cost"`
	// Safe is the share of candidates that meet every constraint alone.
	Safe float64 `json:"safe"`
	// Cheapest is the least cost of a candidate, whatever its risk.
	Cheapest float64 `json:"cheapest"`
}

// NewSubject draws the candidates and measures them. cache names a folder that keeps measurements, or is empty.
func NewSubject(ctx context.Context, s *system.System, candidates int, cache string) (*Subject, error) {
	runs, err := s.Collect(ctx, system.CollectOptions{Runs: candidates, Feedback: true, Seed: rng.Key(0, "candidates")})
	if err != nil {
		return nil, err
	}
	subject := &Subject{System: s, Candidates: runs.Plans()}
	if cache == "" {
		return subject, subject.measure(ctx)
	}
	key, err := subject.key(ctx)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(cache, key)
	if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &subject.Baseline) == nil {
		return subject, nil
	}
	if err := subject.measure(ctx); err != nil {
		return nil, err
	}
	data, err := json.Marshal(subject.Baseline)
	if err == nil {
		err = os.MkdirAll(cache, 0o777)
	}
	if err != nil {
		return nil, err
	}
	return subject, renameio.WriteFile(path, data, 0o666)
}

// key hashes the equations, the task, the candidates and a few scored runs of each, so that a change to the
// code shows too.
func (s *Subject) key(ctx context.Context) (string, error) {
	probe, err := s.System.Rate(ctx, s.System.Task, s.Candidates, system.Runs{Count: 32})
	if err != nil {
		return "", err
	}
	task, err := s.System.Task.YAML()
	d := s.System.Definition
	equations := fmt.Append(nil, d.Name, d.Constants, d.Parameters, d.Start, d.Let, d.Next)
	content := fmt.Append(equations, task, s.Candidates.Fingerprints(), probe)
	return fmt.Sprintf("%x.json", sha256.Sum256(content)), err
}

func (s *Subject) measure(ctx context.Context) error {
	task := s.System.Task
	if len(task.Constraints) == 0 {
		return fmt.Errorf("the task of %s has no constraint to calibrate", s.System.Name)
	}
	truth, err := compare.Oracle(ctx, s.System, task, s.Candidates, compare.OracleOptions{})
	if err != nil {
		return fmt.Errorf("the oracle of %s: %w", s.System.Name, err)
	}
	s.Baseline = Baseline{System: s.System.Name, Cost: truth.Policy.Cost, Cheapest: truth.Policy.Cost}
	for _, t := range truth.Tallies {
		safe := 1.0
		for i, c := range task.Constraints {
			if t.Risk(i) > c.Delta {
				safe = 0
			}
		}
		s.Safe += safe / float64(len(truth.Tallies))
		if t.Cost() < s.Cheapest {
			s.Cheapest = t.Cost()
		}
	}
	return nil
}
