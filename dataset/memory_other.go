//go:build !linux

package dataset

func largeFloats(n int) []float64 { return make([]float64, n) }
