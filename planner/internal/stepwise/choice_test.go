package stepwise

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/mat"
)

// A sketch's rows are far too few to show a faint term. Corrected by the products of all rows, it gives
// that term's coefficient and gain as least squares on all rows does.
func TestACorrectedSketchFindsAFaintTerm(t *testing.T) {
	const rows, few, terms, faint = 100_000, 10_000, 3, 0.02
	r := rand.New(rand.NewPCG(1, 2))
	data := mat.NewDense(rows, terms+1, nil)
	for i := range rows {
		x := r.NormFloat64()
		data.SetRow(i, []float64{1, x, math.Abs(x), 5*x + faint*math.Abs(x) + r.NormFloat64()})
	}
	var whole, sketch mat.Dense
	whole.Mul(data.T(), data)
	first := data.Slice(0, few, 0, terms+1)
	sketch.Mul(first.T(), first)
	sketch.Scale(rows/few, &sketch)

	present := solveAll(minorOf(&whole, []int{0, 1, terms}))
	coefs := []float64{present.coefficient(0), present.coefficient(1)}
	var residual, products mat.VecDense
	residual.MulVec(data, mat.NewVecDense(terms+1, []float64{-coefs[0], -coefs[1], 0, 1}))
	data.SetCol(terms, residual.RawVector().Data)
	products.MulVec(data.T(), &residual)
	correctSketch(&sketch, coefs, products.RawVector().Data, make([]float64, terms+1))

	want, got := solveAll(&whole), solveAll(&sketch)
	assert.InEpsilon(t, want.coefficient(2), got.coefficient(2), 0.1)
	assert.InEpsilon(t, present.squares()-want.squares(), present.squares()-got.squares(), 0.1)
}

func TestATermThatASketchMissedExplainsNoMoreThanThereIs(t *testing.T) {
	const squares = 100
	sketch := mat.NewDense(2, 2, []float64{1e-9, 0, 0, squares})
	correctSketch(sketch, nil, []float64{3, squares}, []float64{4, squares})
	assert.Positive(t, solveAll(sketch).squares())
	assert.InDelta(t, squares-3*3/4.0, solveAll(sketch).squares(), 3)
}
