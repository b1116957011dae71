package sampling

import "slices"

// tile is a batch with room for what an iteration works out from it.
type tile[T Float] struct {
	Batch[T]
	costs, rollouts, sums []float64
	weights               []T
	err                   error
}

func newTile[T Float](first, samples, values, rollouts, sums int) tile[T] {
	return tile[T]{
		Batch: Batch[T]{Data: make([]T, values*samples), Len: samples, First: first},
		costs: make([]float64, rollouts*samples), rollouts: make([]float64, rollouts),
		sums: make([]float64, sums), weights: make([]T, samples),
	}
}

// newTiles cuts some samples into tiles of a size. The last may be smaller.
func newTiles[T Float](samples, size, values, rollouts, sums int) (tiles []tile[T]) {
	for first := 0; first < samples; first += size {
		tiles = append(tiles, newTile[T](first, min(size, samples-first), values, rollouts, sums))
	}
	return tiles
}

// gather copies some samples of the last iteration, whose indices never fall, into dst from its sample first on.
func (s *Search[T]) gather(dst Batch[T], first int, picks []int) {
	for len(picks) > 0 {
		from := s.tiles[picks[0]/s.tiles[0].Len].Batch
		n, _ := slices.BinarySearch(picks, from.First+from.Len)
		for i := range s.plan {
			to, values := dst.Value(i)[first:][:n], from.Value(i)
			for j, pick := range picks[:n] {
				to[j] = values[pick-from.First]
			}
		}
		first, picks = first+n, picks[n:]
	}
}
