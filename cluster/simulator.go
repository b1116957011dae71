package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"example.com/planner/system"
)

// Simulator tells workers which system to open.
type Simulator struct {
	// Name is a built-in's, or a YAML file that every worker has at the same absolute path.
	Name string
	// Set changes constants and fixes hidden parameters.
	Set map[string]float64
}

// pinned is a simulator whose file, if it has one, is known by its absolute path and its hash.
type pinned struct {
	Simulator
	Hash string
}

func (s Simulator) pin() (pinned, error) {
	if slices.Contains(system.Names(), s.Name) {
		return pinned{Simulator: s}, nil
	}
	text, err := os.ReadFile(s.Name)
	if err == nil {
		s.Name, err = filepath.Abs(s.Name)
	}
	return pinned{s, hashOf(text)}, err
}

// use opens the system for the length of a call, if it is here what it was where it was pinned.
func (p pinned) use(work func(*system.System) error) error {
	if here, err := p.pin(); err != nil {
		return fmt.Errorf("%w; put the system's file where every worker finds it under that path", err)
	} else if here.Hash != p.Hash {
		return fmt.Errorf("%w: its %s is another file than where the job began; copy it again", errMismatch, p.Name)
	}
	return system.Use(p.Name, p.Set, work)
}
