package embed_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/embed"
)

// A regression is tuned on one block of the data, and fitted to the sum of all blocks' statistics.
func ExampleTuneRidge() {
	ctx := context.Background()
	block := func(number int) (x, y *mat.Dense) {
		x, y = mat.NewDense(200, 1, nil), mat.NewDense(200, 1, nil)
		for i := range 200 {
			x.Set(i, 0, float64(4*i+number)/160)
			y.Set(i, 0, math.Sin(x.At(i, 0)))
		}
		return x, y
	}
	x, y := block(0)
	design, err := embed.TuneRidge(ctx, x, y, embed.RidgeOptions{})
	if err != nil {
		log.Fatal(err)
	}
	var sum embed.Statistics
	for number := range 4 {
		x, y := block(number)
		statistics, err := design.Statistics(ctx, x, y)
		if err != nil {
			log.Fatal(err)
		}
		sum.Add(statistics)
	}
	ridge, err := design.Solve(ctx, sum)
	if err != nil {
		log.Fatal(err)
	}
	values, err := ridge.At(ctx, mat.NewDense(1, 1, []float64{math.Pi / 6}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", values.At(0, 0))
	// Output: 0.50
}
