package heap

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestGarbageIsAllowedFarLessThanALargeLiveHeap(t *testing.T) {
	if pacedByUser {
		t.Skip("the environment sets the pace")
	}
	const mebibyte = 1 << 20
	garbageBeside := func(size int) uint64 {
		live := make([]byte, size)
		runtime.GC()
		samples := []metrics.Sample{{Name: "/gc/heap/goal:bytes"}, {Name: "/gc/heap/live:bytes"}}
		metrics.Read(samples)
		runtime.KeepAlive(live)
		return samples[0].Value.Uint64() - samples[1].Value.Uint64()
	}
	paced := func() bool { return garbageBeside(400*mebibyte) < 80*mebibyte }
	assert.Eventually(t, paced, 10*time.Second, time.Millisecond)
	assert.InDelta(t, 25*mebibyte, garbageBeside(0), 3*mebibyte)
}
