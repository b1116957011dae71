package memory

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Pace lets garbage grow to 32 MiB or a fifth of the live heap, where Go's default is the whole live heap. A large
// heap here is mostly numbers, which the collector need not scan, so collecting often costs little. It holds for the
// whole process, so only a program may call it. The GOGC variable comes first.
func Pace() {
	if os.Getenv("GOGC") == "" {
		pace(struct{}{})
	}
}

// pace sets the collector's target, and runs again after the next collection.
func pace(struct{}) {
	const allowance, leastPercent, mostPercent = 32 << 20, 20, 400
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(min(max(100*allowance/(live[0].Value.Uint64()+1), leastPercent), mostPercent)))
	runtime.AddCleanup(new(*byte), pace, struct{}{})
}
