package main

import (
	"fmt"
	"math"
	"math/big"
	"strings"
)

// series holds the coefficients of the elementary functions in one precision, lowest power first.
// The GPU's kernels get a copy, so that both compute the same values.
type series struct {
	Exp, Sin, Cos, Log []float64
	Ln2, HalfPi        []float64 // each split into a sum of ever smaller numbers
	// Normal noise: normalOffset − log₂ m around m = 1.5, and z/x around NormalCentre.
	NormalLog, NormalRatio []float64
	NormalCentre           float64
}

func seriesOf(size int) series {
	s := series{
		Exp:    taylor(0, 1, by(size, 8, 14), 1),
		Sin:    taylor(3, 2, by(size, 4, 7), -1),
		Cos:    append([]float64{1}, taylor(2, 2, by(size, 4, 8), -1)...),
		Ln2:    pieces(size, "0.693147180559945309417232121458176568075500134360255254120680", 2),
		HalfPi: pieces(size, "1.570796326794896619231321691639751442098584699687552910487472", 3),
	}
	for i := range by(size, 4, 9) {
		s.Log = append(s.Log, -2/float64(2*i+3))
	}
	if size == singleSize {
		const normalOffset, deepest = 2, 31
		lo, hi := math.Sqrt(normalOffset), math.Sqrt(normalOffset+deepest)
		s.NormalCentre = (lo + hi) / 2
		s.NormalLog = interpolate(func(m float64) float64 { return normalOffset - math.Log2(m) }, 1, 2, 6)
		s.NormalRatio = interpolate(func(root float64) float64 {
			x := math.Sqrt(1 - math.Exp2(normalOffset-root*root))
			return math.Sqrt2 * math.Erfinv(x) / x
		}, lo, hi, 10)
	}
	return s
}

func writeSeries() error {
	literal := func(size int) string {
		line := strings.TrimPrefix(fmt.Sprintf("%#v", seriesOf(size)), "main.")
		return strings.NewReplacer("{", "{\n", ", ", ",\n", "}", ",\n}").Replace(line)
	}
	const source = "package ptx\n\nvar singleSeries = %s\n\nvar doubleSeries = %s\n"
	return writeGo("../../ptx/series.go", fmt.Sprintf(source, literal(singleSize), literal(doubleSize)))
}

// taylor returns count coefficients sign^(i+1) / (first + i·stride)!.
func taylor(first, stride, count int, sign float64) []float64 {
	c := make([]float64, count)
	for i := range c {
		c[i] = math.Pow(sign, float64(i+1)) / math.Gamma(float64(first+i*stride+1))
	}
	return c
}

// pieces splits a number into a sum of ever smaller ones, each exact in the given precision.
func pieces(size int, digits string, count int) []float64 {
	rest, _ := new(big.Float).SetPrec(256).SetString(digits)
	parts := make([]float64, count)
	for i := range parts {
		part, _ := rest.Float64()
		parts[i] = by(size, float64(float32(part)), part)
		rest.Sub(rest, big.NewFloat(parts[i]))
	}
	return parts
}

// interpolate returns the polynomial in x − (lo+hi)/2 that meets f at the Chebyshev points of [lo, hi].
func interpolate(f func(float64) float64, lo, hi float64, degree int) []float64 {
	x, c := make([]float64, degree+1), make([]float64, degree+1)
	for i := range x {
		x[i] = (hi - lo) / 2 * math.Cos(math.Pi*(float64(i)+0.5)/float64(degree+1))
		c[i] = f((lo+hi)/2 + x[i])
	}
	// Newton's divided differences, then multiplied out.
	for order := 1; order <= degree; order++ {
		for i := degree; i >= order; i-- {
			c[i] = (c[i] - c[i-1]) / (x[i] - x[i-order])
		}
	}
	for order := degree - 1; order >= 0; order-- {
		for i := order; i < degree; i++ {
			c[i] -= x[order] * c[i+1]
		}
	}
	return c
}
