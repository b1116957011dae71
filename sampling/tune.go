package sampling

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/planner/internal/progress"
)

// Tunable is a Weighting whose parameters can be searched. All of this package's are.
type Tunable interface {
	Weighting
	// At returns the weighting at a point of the unit square, which spans its useful settings.
	At(x, y float64) Weighting
}

// between interpolates on a logarithmic scale.
func between(lo, hi, x float64) float64 { return lo * math.Pow(hi/lo, x) }

// temperature spans the useful temperatures of a scale. In the cost's own unit, those are the ones around the current.
func (s Scale) temperature(current, x float64) float64 {
	switch s {
	case ByRange:
		return between(3e-4, 0.3, x)
	case ByElite:
		return between(0.03, 3, x)
	}
	return current * between(0.03, 30, x)
}

func fractionAt(x float64) float64 { return between(0.01, 0.9, x) }

func rAt(y float64) float64 { return 1 + between(0.1, 10, y) }

// At implements Tunable.
func (e Exponential) At(x, _ float64) Weighting {
	e.Temperature = e.Scale.temperature(e.Temperature, x)
	return e
}

// At implements Tunable.
func (Elite) At(x, _ float64) Weighting { return Elite{Fraction: fractionAt(x)} }

// At implements Tunable.
func (e SoftElite) At(x, y float64) Weighting {
	e.Fraction, e.Sharpness = fractionAt(x), 1/e.Scale.temperature(1/e.Sharpness, y)
	return e
}

// At implements Tunable.
func (Tsallis) At(x, y float64) Weighting { return Tsallis{Fraction: fractionAt(x), R: rAt(y)} }

// At implements Tunable.
func (d DeformedExponential) At(x, y float64) Weighting {
	d.Temperature, d.R = d.Scale.temperature(d.Temperature, x), rAt(y)
	return d
}

// Setting is what Tune searches: a weighting, and a factor on the sampling deviations.
type Setting struct {
	Weighting Weighting
	StdFactor float64
	Score     float64
}

// Tune returns the setting of least score among exactly budget of them. The first is the given one. Whatever the
// weighting, it then tries the same points of the unit cube up to two thirds of the budget, and spends the rest near
// the best so far. Deviations are scaled by 1/stdRange to stdRange. score should use the same seeds for every setting,
// and not those of the final measurement.
func Tune(
	ctx context.Context, w Weighting, budget int, stdRange float64, score func(Setting) (float64, error),
) (Setting, error) {
	tunable, ok := w.(Tunable)
	if !ok || budget < 1 {
		return Setting{}, fmt.Errorf("cannot tune %T with a budget of %d; give a Tunable weighting and at least 1", w, budget)
	}
	var best Setting
	var bestPoint []float64
	for i := range budget {
		point := evenPoint(i)
		if 3*i >= 2*budget {
			for d, centre := range bestPoint {
				point[d] = min(max(centre+(point[d]-0.5)/4, 0), 1)
			}
		}
		s := Setting{Weighting: tunable.At(point[0], point[1]), StdFactor: between(1/stdRange, stdRange, point[2])}
		if i == 0 {
			s.Weighting = w
		}
		var err error
		if s.Score, err = score(s); err != nil {
			return Setting{}, err
		}
		if i == 0 || s.Score < best.Score || math.IsNaN(best.Score) {
			best, bestPoint = s, slices.Clone(point)
		}
		progress.Report(ctx, "tuning", i+1, budget)
	}
	return best, nil
}

// evenPoint returns point i of an additive sequence that fills the unit cube evenly, starting from its centre.
func evenPoint(i int) []float64 {
	along := func(stride float64) float64 { return math.Mod(0.5+float64(i)*stride, 1) }
	return []float64{along(math.Phi), along(math.Sqrt2), along(math.Sqrt(3))}
}
