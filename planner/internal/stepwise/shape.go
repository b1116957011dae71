package stepwise

import "math"

// ShapeError allows for a model of the wrong shape, which no refit shows, as a share of the risk. The shares are
// about twice the typical relative error that remains on simulated systems. More transitions than about 20,000
// do not lessen it, while fewer let larger terms escape the search. A nil model counts as plain.
func (m *Model) ShapeError(transitions int) float64 {
	const plain, intricate, enough = 0.15, 0.2, 20_000
	if m == nil {
		return plain
	}
	return plain + intricate*m.Doubt()*math.Sqrt(max(enough/float64(transitions), 1))
}

// UncheckedError adds to ShapeError where no logged run can check a whole replay: for open-loop
// plans, when feedback held the logged runs to other paths, and for any feedback law.
const UncheckedError = 0.18
