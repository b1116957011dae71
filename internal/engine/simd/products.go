package simd

// Rows is Count vectors of Length elements, which start Stride apart in Data.
type Rows[T Float] struct {
	Data                  []T
	Count, Length, Stride int
}

// Row returns the i-th vector.
func (r Rows[T]) Row(i int) []T { return r.Data[i*r.Stride:][:r.Length] }

// Slice returns the vectors from..to−1.
func (r Rows[T]) Slice(from, to int) Rows[T] {
	r.Data, r.Count = r.Data[from*r.Stride:], to-from
	return r
}

// BLAS would first copy these few long vectors into panels, which takes as long as multiplying them.

// AddProducts adds the inner product of a's i-th row and b's j-th to dst[i·b.Count + j].
// Each is summed in the precision T.
func AddProducts[T Float](dst []float64, a, b Rows[T]) { addProducts(opProducts, dst, a, b, false) }

// AddGram is AddProducts of a with itself, for j ≤ i only. Each is summed in double precision.
func AddGram[T Float](dst []float64, a Rows[T]) { addProducts(opDoubleProducts, dst, a, a, true) }

// AddRoughGram is AddGram, summed in the precision T.
func AddRoughGram[T Float](dst []float64, a Rows[T]) { addProducts(opProducts, dst, a, a, true) }

const blockRows, blockColumns = 3, 4

type block [blockRows][blockColumns]float64

func addProducts[T Float](op Op, dst []float64, a, b Rows[T], lower bool) {
	var vectors [blockRows + blockColumns][]T
	for j := 0; j < b.Count; j += blockColumns {
		// A block that overhangs the edge repeats the last vector.
		for c := range blockColumns {
			vectors[blockRows+c] = b.Row(min(j+c, b.Count-1))[:a.Length]
		}
		first := 0
		if lower {
			first = j
		}
		for i := first; i < a.Count; i += blockRows {
			for r := range blockRows {
				vectors[r] = a.Row(min(i+r, a.Count-1))
			}
			var sums block
			if done := products(op, &sums, &vectors); done < a.Length {
				addRest(&sums, &vectors, done)
			}
			for r := range min(blockRows, a.Count-i) {
				end := min(j+blockColumns, b.Count)
				if lower {
					end = min(end, i+r+1)
				}
				into := dst[(i+r)*b.Count:][j:end]
				for c := range into {
					into[c] += sums[r][c]
				}
			}
		}
	}
}

// addRest adds the products of the elements that the assembly left.
func addRest[T Float](sums *block, vectors *[blockRows + blockColumns][]T, done int) {
	b := vectors[blockRows:]
	for r, row := range vectors[:blockRows] {
		s0, s1, s2, s3 := sums[r][0], sums[r][1], sums[r][2], sums[r][3]
		for at := done; at < len(row); at++ {
			v := float64(row[at])
			s0 += v * float64(b[0][at])
			s1 += v * float64(b[1][at])
			s2 += v * float64(b[2][at])
			s3 += v * float64(b[3][at])
		}
		sums[r] = [blockColumns]float64{s0, s1, s2, s3}
	}
}
