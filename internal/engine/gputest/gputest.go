// Package gputest serves tests that need a GPU.
package gputest

import (
	"context"
	"testing"

	"example.com/planner/device"
)

// Context returns a context that chooses the GPU, or skips the test with the reason why there is none.
func Context(tb testing.TB) context.Context {
	if _, err := device.GPUName(); err != nil {
		tb.Skip(err)
	}
	return device.With(tb.Context(), device.GPU)
}
