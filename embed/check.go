package embed

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
)

// maxMagnitude keeps sums of squares finite.
const maxMagnitude = 1e100

func checkSamples(name string, x *mat.Dense) error {
	if x == nil || x.IsEmpty() {
		return fmt.Errorf("there are no %s", name)
	}
	for i := range height(x) {
		for j, v := range x.RawRowView(i) {
			if !(math.Abs(v) <= maxMagnitude) {
				return fmt.Errorf("row %d, column %d of the %s is %v: it must be a number within ±%g",
					i, j, name, v, maxMagnitude)
			}
		}
	}
	return nil
}

func checkQueries(query *mat.Dense, columns int) error {
	if err := checkSamples("queries", query); err != nil {
		return err
	}
	if width(query) != columns {
		return fmt.Errorf("the queries have %d columns but the samples have %d", width(query), columns)
	}
	return nil
}

func checkOutputs(f *mat.Dense, samples int) error {
	if err := checkSamples("outputs", f); err != nil {
		return err
	}
	if height(f) != samples {
		return fmt.Errorf("the outputs have %d rows but the inputs have %d", height(f), samples)
	}
	return nil
}

// checkPairs checks samples of inputs of the given width, and their outputs.
func checkPairs(x, y *mat.Dense, columns int) error {
	if err := checkQueries(x, columns); err != nil {
		return err
	}
	return checkOutputs(y, height(x))
}

// checkKernel checks samples and the kernel that will act on them.
func checkKernel(k Kernel, x *mat.Dense) error {
	if k == nil {
		return errors.New("there is no kernel")
	}
	if err := checkSamples("inputs", x); err != nil {
		return err
	}
	return k.Validate(width(x))
}

func checkPositive(name string, v float64) error {
	if !(v >= 1/maxMagnitude/1e40 && v <= maxMagnitude*1e10) {
		return fmt.Errorf("%s is %v: it must be a positive number of ordinary size", name, v)
	}
	return nil
}
