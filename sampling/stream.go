package sampling

import (
	"math"
	"math/rand/v2"

	"example.com/planner/internal/rng"
)

// stream is a scalar generator that stays on the stack.
type stream struct{ rand.PCG }

func tileStream[T Float](b Batch[T], purpose string) (s stream) {
	s.Seed(b.Key, rng.Key(b.Key, purpose, b.First))
	return s
}

// uniform returns a value strictly between 0 and 1.
func (s *stream) uniform() float64 { return (float64(s.Uint64()>>12) + 0.5) / (1 << 52) }

func normalQuantile(p float64) float64 { return math.Sqrt2 * math.Erfinv(2*p-1) }
