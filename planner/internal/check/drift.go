package check

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/sample"
)

const (
	// chanceOfDrift is how often independent runs may be found to depend on each other.
	chanceOfDrift = 1e-3
	// slowWaves measure how far a log's average may be from the future's, and mostWaves are tested.
	slowWaves, mostWaves = 6, 64
)

// Shift moves every scenario alike. It has a value for each hidden parameter,
// for the mean of each state's noise, and for the logarithm of that noise's size.
type Shift []float64

// Apply returns the scenarios, moved.
func (shift Shift) Apply(s *model.Scenarios) *model.Scenarios {
	out := *s
	out.Hidden, out.Noise = slices.Clone(s.Hidden), slices.Clone(s.Noise)
	hidden := out.Rows(out.Hidden)
	for i, row := range hidden {
		simd.Affine(row, row, 1, shift[i])
	}
	means, sizes := shift[len(hidden):], shift[len(hidden)+s.States():]
	for i, row := range out.Rows(out.Noise) {
		simd.Affine(row, row, math.Exp(sizes[i%len(sizes)]), means[i%len(sizes)])
	}
	return &out
}

// Dependence finds runs that are more alike when they were logged close together, or in one group, as under drift or in
// batches. Their average and their spread are then less sure than their number says. It returns the ways in which the
// future may differ from them, for a promise of delta.
func Dependence(runs sample.Runs, s *model.Scenarios, confidence, delta float64) (*Finding, []Shift) {
	traits, order := traitsOf(runs, s), runs.InLoggedOrder()
	inTime := newSpectrum(traits, order)
	finding, shifts := &Finding{
		Kind: Drift, Cure: "record until the plant has settled, and use those runs; or log the cause as an exogenous signal",
		What: "the plant changed while it was logged, or its runs come in batches",
	}, inTime.shifts(confidence, delta)
	worth := inTime.worth()
	if shifts != nil {
		shifts = append(shifts, inTime.recent(traits, order)...)
	}
	if runs.Groups != nil {
		slices.SortStableFunc(order, func(a, b int) int { return runs.Groups[a].Compare(runs.Groups[b]) })
		byGroup := newSpectrum(traits, order)
		if more := byGroup.shifts(confidence, delta); more != nil {
			finding = &Finding{Kind: DependentRuns, What: "the runs of a group are alike", Cure: "record in more groups"}
			shifts, worth = append(shifts, more...), min(worth, byGroup.worth())
		}
	}
	if shifts == nil {
		return nil, nil
	}
	finding.What += fmt.Sprintf(", so its average is known only as well as from %.0f independent runs", worth)
	finding.Correction = "the bound holds with every run moved to the worse side"
	return finding, shifts
}

// traitsOf returns a row over the runs for each value of a Shift.
func traitsOf(runs sample.Runs, s *model.Scenarios) [][]float64 {
	states := s.States()
	means, sizes := s.Rows(make([]float64, states*s.Count)), s.Rows(make([]float64, states*s.Count))
	for i, row := range s.Rows(s.Noise) {
		simd.Add(means[i%states], means[i%states], row)
		simd.FMA(sizes[i%states], row, row, sizes[i%states])
	}
	for k := range states {
		floor := 1e-2*simd.Sum(sizes[k])/float64(s.Count*s.Steps) + math.SmallestNonzeroFloat32
		for run := range s.Count {
			steps := float64(max(runs.Length(run), 1))
			means[k][run] /= steps
			sizes[k][run] = math.Log(sizes[k][run]/steps+floor) / 2
		}
	}
	return slices.Concat(s.Rows(s.Hidden), means, sizes)
}

// spectrum is the cosine transform of the runs' traits, in some order.
type spectrum struct {
	runs int
	// waves has each trait's first coefficients, which are standard normal if the runs are independent.
	waves      [][]float64
	deviations []float64
	// plainest is the trait that is least likely to be independent, or −1 if all may be.
	plainest int
}

func newSpectrum(traits [][]float64, order []int) spectrum {
	const runsPerWave = 4
	n := len(order)
	s := spectrum{runs: n, plainest: -1}
	count := min(n/runsPerWave, mostWaves)
	if count < slowWaves {
		return s
	}
	centred := make([][]float64, len(traits))
	for j, trait := range traits {
		mean, deviation := stat.MeanStdDev(trait, nil)
		centred[j] = make([]float64, n)
		lo, hi := simd.MinMax(trait)
		for i := 0; i < n && lo < hi; i++ { // a constant would leave only the rounding of its mean
			centred[j][i] = (trait[order[i]] - mean) / max(deviation, math.SmallestNonzeroFloat32)
		}
		s.deviations, s.waves = append(s.deviations, deviation), append(s.waves, make([]float64, count))
	}
	places, wave := make([]float64, n), make([]float64, n)
	for i := range places {
		places[i] = math.Pi * (float64(i) + 0.5) / float64(n)
	}
	for k := range count {
		simd.Scale(wave, places, float64(k+1))
		simd.Cos(wave, wave)
		for j := range traits {
			s.waves[j][k] = simd.Dot(wave, centred[j]) * math.Sqrt(2/float64(n))
		}
	}
	bands := []int{1, 4, min(16, count), count}
	least := math.Log(chanceOfDrift / float64(len(bands)*len(traits)))
	for j, waves := range s.waves {
		for _, band := range bands {
			if chance := logChance(simd.Dot(waves[:band], waves), band); chance < least {
				least, s.plainest = chance, j
			}
		}
	}
	return s
}

// logChance returns about the logarithm of the chance of a χ² so large, even where that chance is too small
// for a float.
func logChance(squares float64, freedom int) float64 {
	chance := distuv.ChiSquared{K: float64(freedom)}.Survival(squares)
	return max(math.Log(chance), math.Log(math.SmallestNonzeroFloat64)-squares)
}

// worth returns the number of independent runs whose average would be as sure.
func (s spectrum) worth() float64 {
	if s.plainest < 0 {
		return float64(s.runs)
	}
	slow := s.waves[s.plainest][:slowWaves]
	return float64(s.runs) / max(simd.Dot(slow, slow)/slowWaves, 1)
}

// along returns the shift that moves the plainest trait by so many deviations, and the others as they move with it.
func (s spectrum) along(deviations float64) (shift Shift) {
	lead := s.waves[s.plainest][:slowWaves]
	for j, waves := range s.waves {
		shift = append(shift, deviations*s.deviations[j]*simd.Dot(lead, waves)/simd.Dot(lead, lead))
	}
	return shift
}

// shifts returns the two ends of a confidence interval for the plainest trait's quantile at delta, or nil if the runs
// may be independent.
func (s spectrum) shifts(confidence, delta float64) []Shift {
	if s.plainest < 0 {
		return nil
	}
	// A wave w adds λ = E[w²]/runs to the variance, and E[w⁴] = 3·E[w²]². Spread evenly over slowWaves, a share
	// √(slowWaves·Σλ²) would be as unsure. The first wave is a trend, which recent allows for.
	fourth := 0.0
	for _, w := range s.waves[s.plainest][1:] {
		fourth += w * w * w * w
	}
	between := min(math.Sqrt(slowWaves*fourth/3)/float64(s.runs), 1)
	size := tolerance{worth: s.worth(), between: between, freedom: slowWaves}.margin(confidence, delta)
	return []Shift{s.along(size), s.along(-size)}
}

// recent returns the shift to where the plant was at the end of the log, if that is surely not its average.
func (s spectrum) recent(traits [][]float64, order []int) []Shift {
	const fewest, surely = 8, 4 // runs, and standard errors
	trait, farthest := traits[s.plainest], 0.0
	mean := stat.Mean(trait, nil)
	for last := len(order) / 2; last >= fewest; last /= 2 {
		level := 0.0
		for _, run := range order[len(order)-last:] {
			level += (trait[run] - mean) / s.deviations[s.plainest] / float64(last)
		}
		if math.Abs(level) > max(surely/math.Sqrt(float64(last)), math.Abs(farthest)) {
			farthest = level
		}
	}
	if farthest == 0 {
		return nil
	}
	return []Shift{s.along(farthest)}
}
