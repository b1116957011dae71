package simd

import (
	"math"
	"unsafe"
)

// Uniform fills dst with numbers from (0, 1), on a grid of 2⁻²³. Element i depends only
// on key and first+i, which counts modulo 2³². key must be well mixed, as rng.Key's are.
func Uniform[T Float](dst []T, key uint64, first int) { drawSlice(OpUniform, dst, key, first) }

// Normal fills dst with standard normal numbers, indexed as Uniform's are. They have
// single precision whatever T is, and reach out to 6.3 standard deviations.
func Normal[T Float](dst []T, key uint64, first int) { drawSlice(OpNormal, dst, key, first) }

func drawSlice[T Float](op Op, dst []T, key uint64, first int) {
	var keys, counter [KeyLen]T
	PutKey(keys[:], key)
	for lo := 0; lo < len(dst); {
		PutCounter(counter[:], Counter{First: uint32(first + lo), PerPass: uint32(TileLanes[T]())})
		lo += sliceCode[T](op, false).runPart(banks[T]{dst: dst[lo:], b: keys[:], c: counter[:]})
	}
}

// Draw returns one element of OpUniform's or OpNormal's stream.
func Draw(op Op, key uint64, index uint32) float32 {
	bits := scramble(key, index)
	if op == OpUniform {
		return (float32(bits>>9) + 0.5) / (1 << 23)
	}
	// The top bit is the sign; the others give P(|Z| > z), which is inverted.
	tail := (float64(bits<<1>>1) + 0.5) / (1 << 31)
	z := float32(math.Sqrt2 * math.Erfcinv(tail))
	return math.Float32frombits(math.Float32bits(z) | bits&(1<<31))
}

// scramble is Wellons's public-domain triple32 hash, with half of the key entering before each of the first two rounds.
func scramble(key uint64, x uint32) uint32 {
	x += uint32(key)
	x = (x^x>>17)*0xed5ad4bb + uint32(key>>32)
	x = (x ^ x>>11) * 0xac4c1b51
	x = (x ^ x>>15) * 0x31848bab
	return x ^ x>>14
}

// KeyLen is the number of elements set aside for a key or a Counter.
const KeyLen = 2

// Counter numbers the elements of a noise instruction: lane i of pass t is First + t·PerPass + i.
type Counter struct{ First, PerPass uint32 }

// PutKey writes a noise key to the start of memory.
func PutKey[T Float](memory []T, key uint64) { *raw[uint64](memory) = key }

// PutCounter writes a Counter to the start of memory.
func PutCounter[T Float](memory []T, c Counter) { *raw[Counter](memory) = c }

func raw[V uint64 | Counter, T Float](memory []T) *V {
	return (*V)(unsafe.Pointer(&memory[:KeyLen][0]))
}

func drawTile[T Float](op Op, dst, key, counter []T, pass int) {
	c := raw[Counter](counter)
	first := c.First + uint32(pass)*c.PerPass
	for i := range dst {
		dst[i] = T(Draw(op, *raw[uint64](key), first+uint32(i)))
	}
}
