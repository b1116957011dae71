package trajectory

import "math"

// Fingerprints returns a 64-bit hash of each run's values, so that copies of a
// run can be found whatever their IDs.
func (s *Set) Fingerprints() []uint64 {
	const multiplier = 0x9e3779b97f4a7c15 // 2⁶⁴ over the golden ratio, as in Fibonacci hashing
	hashes := make([]uint64, s.Len())
	for _, data := range [][]float64{s.X, s.U} {
		for c := range len(data) / max(s.Len(), 1) {
			for i, v := range s.column(data, c) {
				bits := math.Float64bits(v + 0) // +0 folds -0 into 0
				h := ((hashes[i] ^ bits) + 1) * multiplier
				hashes[i] = h ^ h>>32
			}
		}
	}
	return hashes
}
