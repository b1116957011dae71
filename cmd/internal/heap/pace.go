// Package heap tunes Go's heap for our commands. That holds for the whole process, so only a program may import it.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"

	"example.com/planner/internal/memory"
)

// The libraries that start after this package allocate enough to set off a collection, which would take
// a third of a short command's time. The GOGC variable comes first.
func init() {
	if os.Getenv("GOGC") == "" {
		pace(struct{}{})
	}
}

// pace lets garbage grow to 32 MiB or a fifth of the live heap, where Go's default is the whole live heap. A large
// heap here is mostly numbers, which the collector need not scan, so collecting often costs little.
// It runs again after each collection.
func pace(struct{}) {
	const allowance, leastPercent, mostPercent = 32 << 20, 20, 800
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(min(max(100*allowance/(live[0].Value.Uint64()+1), leastPercent), mostPercent)))
	runtime.AddCleanup(new(*byte), pace, struct{}{})
}

// Reserve puts the start of the heap on huge pages, which saves a command that reads a log some ten thousand page
// faults. Go reuses the lowest free addresses first, and a block that was never touched takes no memory.
var Reserve = sync.OnceFunc(func() {
	const size = 64 << 20
	_ = memory.Zeros[byte](size)
	runtime.GC()
})
