//go:build !noasm

package simd

import "os"

var neonHandlers handlerTable

// detect asks nothing of the processor: every arm64 that runs Go has NEON.
func detect() (name string, table *handlerTable, vectorBytes, tileBytes int) {
	if os.Getenv("PLANNER_SIMD") == "go" {
		return "go", nil, 0, usualTileBytes
	}
	return "neon", &neonHandlers, 16, usualTileBytes
}
