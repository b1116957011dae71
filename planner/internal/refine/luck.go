package refine

import (
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/replay"
)

// pick returns the listed records, in that order.
func pick(records *replay.Records, list []int) *replay.Bank {
	gather := func(rows []float64) []float64 {
		out := make([]float64, 0, len(rows)/records.Runs*len(list))
		for row := range slices.Chunk(rows, records.Runs) {
			for _, run := range list {
				out = append(out, row[run])
			}
		}
		return out
	}
	return replay.WholeBank(&replay.Records{Runs: len(list), Steps: records.Steps, Hidden: gather(records.Hidden), Noise: gather(records.Noise)})
}

// poolOf returns size records. If real, the usable ones come first, as they are. The rest are blends:
// one run's hidden parameters with the noise a·cos φ + b·sin φ of two others, which keeps its covariance.
func poolOf(records *replay.Records, usable []int, size int, real bool, seed uint64) *replay.Bank {
	random := rng.New(seed, "blends")
	var own, a, b []int
	cos, sin := make([]float64, size), make([]float64, size)
	for i := range size {
		run := usable[i%len(usable)]
		if real && i < len(usable) {
			own, a, b, cos[i] = append(own, run), append(a, run), append(b, run), 1
			continue
		}
		own, a, b = append(own, run), append(a, usable[random.IntN(len(usable))]), append(b, usable[random.IntN(len(usable))])
		sin[i], cos[i] = math.Sincos(2 * math.Pi * random.Float64())
	}
	pool, first, second := pick(records, own), pick(records, a).Noise, pick(records, b).Noise
	for at := 0; at < len(first); at += size {
		row := pool.Noise[at : at+size]
		simd.Mul(row, first[at:at+size], cos)
		simd.FMA(row, second[at:at+size], sin, row)
	}
	return pool
}

// amplified returns the records with their luck multiplied. Hidden parameters and noise are both centred on 0.
func amplified(bank *replay.Bank, factor float64) *replay.Bank {
	records := *bank.Records
	records.Hidden, records.Noise = make([]float64, len(bank.Hidden)), make([]float64, len(bank.Noise))
	simd.Scale(records.Hidden, bank.Hidden, factor)
	simd.Scale(records.Noise, bank.Noise, factor)
	return replay.WholeBank(&records)
}

func count(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}
