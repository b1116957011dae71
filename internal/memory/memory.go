// Package memory allocates large slices. Faulting one in 4 KiB at a time takes longer than filling it.
package memory

import "unsafe"

// Zeros is make. A large slice also asks for huge pages, which Linux often grants only on request.
func Zeros[T ~uint8 | ~int8 | ~uint16 | ~int16 | ~uint32 | ~int32 | ~uint64 | ~int64 | ~float32 | ~float64](n int) []T {
	const hugePage = 2 << 20
	values := make([]T, n)
	if size := n * int(unsafe.Sizeof(values[0])); size >= 2*hugePage {
		askForHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), size)) // Go starts large blocks on a page boundary
	}
	return values
}
