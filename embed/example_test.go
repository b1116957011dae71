package embed_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/embed"
)

func Example() {
	ctx := context.Background()
	x, f := mat.NewDense(100, 1, nil), mat.NewDense(100, 1, nil)
	for i := range 100 {
		x.Set(i, 0, float64(i)/20)
		f.Set(i, 0, math.Sin(x.At(i, 0)))
	}
	embedding, err := embed.Fit(ctx, x, embed.Options{})
	if err != nil {
		log.Fatal(err)
	}
	mean, err := embedding.Mean(ctx, f)
	if err != nil {
		log.Fatal(err)
	}
	values, err := mean.At(ctx, mat.NewDense(1, 1, []float64{math.Pi / 6}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", values.At(0, 0))
	// Output: 0.50
}
