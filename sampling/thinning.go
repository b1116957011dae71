package sampling

import "example.com/planner/internal/engine/simd"

// thinnedTile is the most samples in one tile of a thinned population.
const thinnedTile = 128

// thins reports whether a resolved method's family is so dear to measure that it pays to leave out light samples.
func (m Method) thins() bool { return m.Family == Mixture || m.Covariance != Fixed }

// thinning is a few of an iteration's samples that stand for all of them.
type thinning[T Float] struct {
	floor float64
	picks []int
	tiles []tile[T]
}

// thin appends to picks each sample whose weight reaches the floor, and one for each floor's worth of
// the others. With the weights max(w, floor) they have the mean of all (Fearnhead and Clifford, 2003),
// and Σw² grows by less than the floor.
func thin(picks []int, w []float64, floor float64) []int {
	owed := floor / 2
	for i, weight := range w {
		if weight >= floor {
			picks = append(picks, i)
			continue
		}
		owed += weight
		if owed >= floor {
			picks, owed = append(picks, i), owed-floor
		}
	}
	return picks
}

// thinOut picks the samples to measure, and returns the tiles that will hold them.
func (s *Search[T]) thinOut() []tile[T] {
	th := &s.thinning
	if th.tiles == nil {
		th.picks = make([]int, 0, len(s.weights))
		th.tiles = newTiles[T](len(s.weights), thinnedTile, len(s.plan), 0, len(s.sums))
	}
	th.floor = min(simd.Dot(s.weights, s.weights)/10, 1/float64(len(s.weights)))
	th.picks = thin(th.picks[:0], s.weights, th.floor)
	return th.tiles[:(len(th.picks)+thinnedTile-1)/thinnedTile]
}

func (s *Search[T]) measureThinned(worker, i int) {
	th, t := &s.thinning, &s.thinning.tiles[i]
	picks := th.picks[t.First:min(t.First+thinnedTile, len(th.picks))]
	b := Batch[T]{
		Data: t.Data[:len(s.plan)*len(picks)], Len: len(picks), First: t.First, Worker: worker, Key: s.tiles[0].Key,
	}
	s.gather(b, 0, picks)
	for j, pick := range picks {
		t.weights[j] = T(max(s.weights[pick], th.floor))
	}
	s.family.Measure(t.sums, b, t.weights[:len(picks)])
}
