package mem

import (
	"sync"

	"example.com/planner/internal/memory"
)

// A Loan is memory that goes back to a pool all at once, since touching fresh pages costs more
// than decoding into them. It is an allocator for the Arrow module, and serves one goroutine.
type Loan struct {
	buffers [][]byte
	used    int
}

var loans = sync.Pool{New: func() any { return new(Loan) }}

// Borrow begins a loan.
func Borrow() *Loan { return loans.Get().(*Loan) }

// Return ends a loan. Nothing that it gave out may be used afterwards.
func (l *Loan) Return() {
	l.used = 0
	loans.Put(l)
}

// Allocate returns n bytes, whose values are arbitrary.
func (l *Loan) Allocate(n int) []byte {
	if l.used == len(l.buffers) {
		l.buffers = append(l.buffers, nil)
	}
	if len(l.buffers[l.used]) < n {
		l.buffers[l.used] = memory.Zeros[byte](n + n/16)
	}
	l.used++
	return l.buffers[l.used-1][:n:n]
}

// Reallocate returns n bytes that begin as old does.
func (l *Loan) Reallocate(n int, old []byte) []byte {
	if n <= cap(old) {
		return old[:n]
	}
	return append(l.Allocate(n)[:0], old...)[:n]
}

// Free does nothing: memory goes back with Return.
func (l *Loan) Free([]byte) {}

// Take returns n numbers of a loan, whose values are arbitrary.
func Take[T Number](l *Loan, n int) []T { return ViewAs[T](l.Allocate(n * sizeOf[T]())) }
