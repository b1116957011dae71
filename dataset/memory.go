package dataset

import (
	"sync"
	"unsafe"
)

type fixedWidth interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// bytesOf views numbers as their bytes, which are little-endian on every supported processor.
func bytesOf[T fixedWidth](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
}

// viewAs is the inverse of bytesOf. The supported processors load from any address.
func viewAs[T fixedWidth](data []byte) []T {
	if len(data) == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&data[0])), len(data)/int(unsafe.Sizeof(T(0))))
}

// resized gives a buffer n elements, whose values are arbitrary.
func resized[T any](buffer *[]T, n int) []T {
	if cap(*buffer) < n {
		*buffer = make([]T, n, n+n/16)
	}
	*buffer = (*buffer)[:n]
	return *buffer
}

// bytePool reuses buffers, since touching fresh memory costs more than decoding into it.
var bytePool = sync.Pool{New: func() any { return new([]byte) }}

func borrowBytes() *[]byte { return bytePool.Get().(*[]byte) }

func returnBytes(buffers ...*[]byte) {
	for _, buffer := range buffers {
		bytePool.Put(buffer)
	}
}

// A loan is an allocator for the Arrow module, whose buffers all go back to the pool at once.
type loan struct{ buffers []*[]byte }

func (l *loan) borrow() *[]byte {
	l.buffers = append(l.buffers, borrowBytes())
	return l.buffers[len(l.buffers)-1]
}

func (l *loan) Allocate(n int) []byte { return resized(l.borrow(), n) }
func (l *loan) Free([]byte)           {}
func (l *loan) end()                  { returnBytes(l.buffers...) }

func (l *loan) Reallocate(n int, old []byte) []byte {
	if n <= cap(old) {
		return old[:n]
	}
	return append(l.Allocate(n)[:0], old...)[:n]
}
