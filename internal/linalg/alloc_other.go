//go:build !linux

package linalg

// Alloc returns n zeros.
func Alloc(n int) []float64 { return make([]float64, n) }
