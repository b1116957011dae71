// Package device chooses where rollouts and replays run: on the CPU or on an NVIDIA GPU.
// The choice travels in the context, so it applies to every call made with it.
package device

import (
	"context"
	"errors"

	"example.com/planner/internal/engine/cuda"
)

// Choice is where work runs. It is a command-line flag's value.
type Choice int

const (
	// Auto, the default, takes a GPU for work long enough to repay starting its driver.
	Auto Choice = iota
	// CPU never loads the driver.
	CPU
	// GPU fails where there is none, and for Go functions and external simulators.
	GPU
)

var names = [...]string{Auto: "auto", CPU: "cpu", GPU: "gpu"}

func (c Choice) String() string { return names[c] }

// Type names the flag's values in help text.
func (Choice) Type() string { return "auto|cpu|gpu" }

// Set reads a choice by its name.
func (c *Choice) Set(name string) error {
	for choice, known := range names {
		if name == known {
			*c = Choice(choice)
			return nil
		}
	}
	return errors.New("choose auto, cpu or gpu")
}

type key struct{}

// With returns a context whose work runs as chosen.
func With(ctx context.Context, c Choice) context.Context { return context.WithValue(ctx, key{}, c) }

// From returns a context's choice.
func From(ctx context.Context) Choice {
	c, _ := ctx.Value(key{}).(Choice)
	return c
}

// GPUName starts the driver, which takes up to a second the first time, and names the card or says why there is none.
func GPUName() (string, error) {
	gpu, err := cuda.Open()
	if err != nil {
		return "", err
	}
	return gpu.Name, nil
}
