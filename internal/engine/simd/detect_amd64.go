//go:build !noasm

package simd

import (
	"os"

	"golang.org/x/sys/cpu"
)

var avx2Handlers, avx512Handlers handlerTable

func detect() (name string, table *handlerTable, vectorBytes, tileBytes int) {
	limit, x := os.Getenv("PLANNER_SIMD"), &cpu.X86
	switch {
	case limit == "go" || !x.HasAVX2 || !x.HasFMA:
		return "go", nil, 0, usualTileBytes
	case limit == "avx2" || !x.HasAVX512F || !x.HasAVX512DQ || !x.HasAVX512VL:
		return "avx2", &avx2Handlers, 32, usualTileBytes
	}
	return "avx512", &avx512Handlers, 64, avx512TileBytes
}
