package sampling

import (
	"fmt"
	"math"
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
		return fmt.Errorf("the jump probability is %v; give 0 to 0.1 per step, since a step holds at most one jump",
			j.Probability)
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
		slot += 1 + math.Floor(math.Log(random.uniform())/logStay) // a geometric gap
		if slot >= slots {
			return
		}
		step, sample := int(slot)/b.Len, int(slot)%b.Len
		for k, std := range j.Std {
			b.Value(step*width + k)[sample] += T(std * normalQuantile(random.uniform()))
		}
	}
}
