package linalg

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Alloc returns n zeros. A large block asks for huge pages, since faulting it
// in 4 KiB at a time takes longer than filling it.
func Alloc(n int) []float64 {
	const hugePage = 2 << 20
	data := make([]float64, n)
	if 8*n >= 2*hugePage {
		// Go starts large blocks on a page boundary. A refusal costs only speed.
		_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&data[0])), 8*n), unix.MADV_HUGEPAGE)
	}
	return data
}
