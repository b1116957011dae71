package dataset

import "golang.org/x/sys/unix"

// largeFloats asks for huge pages, where the system grants them only on request: faulting in small ones takes longer than reading.
func largeFloats(n int) []float64 {
	const hugePage = 2 << 20
	values := make([]float64, n)
	if 8*n >= 2*hugePage {
		_ = unix.Madvise(bytesOf(values), unix.MADV_HUGEPAGE) // only a hint
	}
	return values
}
