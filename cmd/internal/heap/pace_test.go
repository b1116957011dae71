package heap

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestPaceFollowsTheLiveHeap(t *testing.T) {
	settlesAt := func(percent uint64) {
		target := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		assert.Eventually(t, func() bool {
			runtime.GC()
			metrics.Read(target)
			return target[0].Value.Uint64() == percent
		}, 10*time.Second, time.Millisecond)
	}
	pace(struct{}{})
	large := make([]byte, 200<<20)
	settlesAt(20)
	runtime.KeepAlive(large)
	settlesAt(800)
}
