package sampling

import (
	"fmt"
	"math"
	"math/rand/v2"

	"example.com/planner/internal/rng"
)

// Jumps is a compound Poisson disturbance of the controls: at each step, with a small probability, a normal
// mark is added to every control. As a disturbance it is not held to the control bounds.
type Jumps struct {
	Probability float64   // the rate times the time step
	Std         []float64 // of each control's mark
}

// Validate reports a parameter that is out of range.
func (j Jumps) Validate() error {
	if !(j.Probability >= 0 && j.Probability <= 0.1) {
		return fmt.Errorf("the jump probability is %v; give 0 to 0.1 per step, since a step holds at most one jump", j.Probability)
	}
	for _, std := range j.Std {
		if !(std >= 0) || !finite(std) {
			return fmt.Errorf("a jump deviation is %v; give a finite value of at least 0", std)
		}
	}
	return nil
}

// addJumps goes from jump to jump by geometric gaps, on a stream of its own.
func addJumps[T Float](b Batch[T], j Jumps) {
	if j.Probability == 0 {
		return
	}
	random, width := tileStream(b, "jumps"), len(j.Std)
	slots, logStay := float64(len(b.Data)/width), math.Log1p(-j.Probability)
	for slot := -1.0; ; {
		if slot += 1 + math.Floor(math.Log(random.uniform())/logStay); slot >= slots {
			return
		}
		step, sample := int(slot)/b.Len, int(slot)%b.Len
		for k, std := range j.Std {
			b.Value(step*width + k)[sample] += T(std * normalQuantile(random.uniform()))
		}
	}
}

// stream is a scalar generator that stays on the stack.
type stream struct{ rand.PCG }

func tileStream[T Float](b Batch[T], purpose string) (s stream) {
	s.Seed(b.Key, rng.Key(b.Key, purpose, b.First))
	return s
}

// uniform returns a value strictly between 0 and 1.
func (s *stream) uniform() float64 { return (float64(s.Uint64()>>12) + 0.5) / (1 << 52) }

func normalCDF(z float64) float64 { return math.Erfc(-z/math.Sqrt2) / 2 }

func normalQuantile(p float64) float64 { return math.Sqrt2 * math.Erfinv(2*p-1) }
