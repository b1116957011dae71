package mem

import "golang.org/x/sys/unix"

// Make is make with huge pages, where the system grants them only on request: faulting in small ones takes longer than reading.
func Make[T Number](n int) []T {
	const hugePage = 2 << 20
	values := make([]T, n)
	if data := BytesOf(values); len(data) >= 2*hugePage {
		_ = unix.Madvise(data, unix.MADV_HUGEPAGE) // only a hint
	}
	return values
}
