// Package heap tunes Go's heap for our commands. That holds for the whole process, so only a program may import it.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"

	"example.com/planner/internal/memory"
)

// The user's settings come first.
var pacedByUser = os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != ""

// The libraries that start after this package allocate enough to set off a collection, which would take
// a third of a short command's time. So the first one waits for eight times Go's usual 4 MiB.
func init() {
	const firstPercent = 800
	if !pacedByUser {
		debug.SetGCPercent(firstPercent)
		runtime.AddCleanup(new(*byte), func(struct{}) { pace() }, struct{}{})
	}
}

// ballast counts as live but is never touched, so it takes no memory. It spares a small heap most collections.
var ballast = sync.OnceValue(func() []byte { return make([]byte, 256<<20) })

// pace lets garbage grow to a tenth of the live heap and the ballast, where Go's default is the whole live heap.
// A large heap here is mostly numbers, which the collector need not scan, so collecting often costs little.
func pace() {
	const garbagePercent = 10
	ballast()
	debug.SetGCPercent(garbagePercent)
}

// Reserve puts the start of the heap on huge pages, which saves a command that reads a log some ten thousand page
// faults. Go reuses the lowest free addresses first, and a block that was never touched takes no memory.
var Reserve = sync.OnceFunc(func() {
	const size = 64 << 20
	if pacedByUser {
		return
	}
	debug.SetGCPercent(-1) // one collection is enough
	_ = memory.Zeros[byte](size)
	pace()
	runtime.GC()
})
