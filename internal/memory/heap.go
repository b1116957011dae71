package memory

import "runtime"

var ballast []byte

// PrepareHeap suits the heap to a short program that makes tens of megabytes of garbage. Left alone, Go would collect
// it a dozen times and fault in every page, which takes a fifth of a small solve. It is for commands, not libraries.
func PrepareHeap() {
	const room = 40 << 20
	ballast = make([]byte, room*2/5) // never touched: it only puts off the first collection
	runtime.KeepAlive(Zeros[byte](room))
	runtime.GC() // frees the room, whose pages stay marked as huge
}
