// Package mem lends out buffers, and views bytes as numbers without copying them.
package mem

import "unsafe"

// Number is a type whose slices can be viewed as bytes.
type Number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

func sizeOf[T Number]() int { return int(unsafe.Sizeof(T(0))) }

// BytesOf views numbers as their bytes, which are little-endian on every supported processor.
func BytesOf[T Number](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*sizeOf[T]())
}

// ViewAs is the inverse of BytesOf. The supported processors load from any address.
func ViewAs[T Number](data []byte) []T {
	if len(data) < sizeOf[T]() {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&data[0])), len(data)/sizeOf[T]())
}
