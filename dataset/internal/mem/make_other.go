//go:build !linux

package mem

// Make is make. On Linux it also asks for huge pages.
func Make[T Number](n int) []T { return make([]T, n) }
