package figure

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Span is a range of finite values. The zero Span is empty.
type Span struct {
	Min, Max float64
	filled   bool
}

// SpanOf returns the range of the finite values.
func SpanOf(values ...float64) (s Span) {
	s.Add(values...)
	return s
}

// Add widens the span to hold the finite values.
func (s *Span) Add(values ...float64) {
	for _, v := range values {
		if !finite(v) {
			continue
		}
		if !s.filled {
			*s = Span{v, v, true}
		}
		s.Min, s.Max = min(s.Min, v), max(s.Max, v)
	}
}

// Size returns Max − Min.
func (s Span) Size() float64 { return s.Max - s.Min }

// Padded returns the span widened at each end by a share of its size. A single value gets room around it.
func (s Span) Padded(share float64) Span {
	pad, size := share*s.Size(), max(math.Abs(s.Min), math.Abs(s.Max))
	if size == 0 {
		pad = 1
	} else if s.Size() <= 1e-12*size {
		pad = size / 10
	}
	return SpanOf(s.Min-pad, s.Max+pad)
}

// finite leaves room to subtract and to scale.
func finite(v float64) bool { return math.Abs(v) < 1e300 }

// Axis is one side of a panel.
type Axis struct {
	Label string
	// Span, from SpanOf, is the range shown. By default it holds all marks but areas.
	Span Span
	// Whole puts ticks at integers only.
	Whole bool
	// Root spaces values by their square roots, from 0, which opens up small probabilities.
	Root bool
	// Names labels the values 0, 1, ... in place of numbers.
	Names []string
}

// apply styles an axis that is about length long, with a tick for every spacing.
func (a Axis) apply(out *plot.Axis, data Span, length, spacing vg.Length) {
	span := data.Padded(0.06)
	if a.Span.filled {
		span = a.Span.Padded(0)
	}
	count := max(float64((length-40)/spacing), 2.5)
	out.Min, out.Max, out.Padding = span.Min, span.Max, 0
	out.Tick.Marker = plot.TickerFunc(func(lo, hi float64) []plot.Tick { return roundTicks(lo, hi, count, a.Whole) })
	if a.Root {
		out.Min, out.Max, out.Scale = -span.Max/2000, span.Max, rootScale{}
		out.Tick.Marker = rootTicks(span.Max, count)
	}
	if a.Names != nil {
		ticks := make(plot.ConstantTicks, len(a.Names))
		for i, name := range a.Names {
			ticks[i] = plot.Tick{Value: float64(i), Label: fit(name, regular(9), 160)}
		}
		out.Min, out.Max, out.Tick.Marker = -0.6, float64(len(ticks))-0.4, ticks
	}
	out.Label.Text, out.Label.Padding = fit(a.Label, regular(10), length-30), 3
	out.Label.TextStyle.Font, out.Label.TextStyle.Color = regular(10).Font, Ink
	out.Tick.Label.Font, out.Tick.Label.Color = regular(9).Font, Grey
	out.LineStyle = draw.LineStyle{Color: Faded(Grey, 0.6), Width: 0.6}
	out.Tick.LineStyle, out.Tick.Length = out.LineStyle, 3
}

// roundTicks returns about count multiples of 1, 2 or 5 times a power of ten, with the digits that tell them apart.
func roundTicks(lo, hi, count float64, whole bool) (ticks []plot.Tick) {
	size := max(math.Abs(lo), math.Abs(hi))
	if size >= 1e5 {
		count = max(count/2, 2) // the labels are long
	}
	rough := (hi - lo) / count
	if whole {
		rough = max(rough, 1)
	}
	power := math.Floor(math.Log10(rough / 0.7))
	factors := []float64{5, 2, 1}
	step := math.Pow(10, power)
	step *= factors[max(slices.IndexFunc(factors, func(f float64) bool { return f*step <= rough/0.7 }), 0)]
	for i := range int(4*count) + 2 {
		v := (math.Ceil(lo/step) + float64(i)) * step
		if v > hi+step/1e6 {
			break
		}
		label := strconv.FormatFloat(v, 'f', max(int(-power), 0), 64)
		if size < 1e-3 || size >= 1e8 {
			label = strconv.FormatFloat(v, 'g', int(math.Log10(size)-power)+2, 64)
		}
		ticks = append(ticks, plot.Tick{Value: v, Label: label})
	}
	return ticks
}

type rootScale struct{}

func (rootScale) Normalize(lo, hi, v float64) float64 {
	root := func(v float64) float64 { return math.Copysign(math.Sqrt(math.Abs(v)), v) }
	return (root(v) - root(lo)) / (root(hi) - root(lo))
}

// rootTicks returns 0 and those round values up to hi that are far enough apart on a root scale.
func rootTicks(hi, count float64) plot.ConstantTicks {
	ticks := plot.ConstantTicks{{Value: 0, Label: "0"}}
	for power := math.Floor(math.Log10(hi)) - 2; power <= math.Log10(hi); power++ {
		for _, factor := range []float64{1, 2, 5} {
			v := factor * math.Pow(10, power)
			if v <= hi && math.Sqrt(v)-math.Sqrt(ticks[len(ticks)-1].Value) > math.Sqrt(hi)/(2*count) {
				ticks = append(ticks, plot.Tick{Value: v, Label: strconv.FormatFloat(v, 'g', 3, 64)})
			}
		}
	}
	return ticks
}

// gridLines rules a panel faintly at its ticks.
type gridLines struct{}

func (gridLines) Plot(c draw.Canvas, p *plot.Plot) {
	v, style := newView(c, p), Faded(Grey, 0.13)
	for _, tick := range p.X.Tick.Marker.Ticks(p.X.Min, p.X.Max) {
		v.stroke([]XY{{tick.Value, p.Y.Min}, {tick.Value, p.Y.Max}}, draw.LineStyle{Color: style, Width: 0.6})
	}
	for _, tick := range p.Y.Tick.Marker.Ticks(p.Y.Min, p.Y.Max) {
		v.stroke([]XY{{p.X.Min, tick.Value}, {p.X.Max, tick.Value}}, draw.LineStyle{Color: style, Width: 0.6})
	}
}
