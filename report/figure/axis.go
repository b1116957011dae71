package figure

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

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

// Lengths in points, and the room around the data as a share of its span.
const (
	tickLabelsRoom = 40
	nameRoom       = 160
	labelMargin    = 30
	dataPadding    = 0.06
	fewestTicks    = 2.5
)

// apply styles an axis that is about length long, with a tick for every spacing.
func (a Axis) apply(out *plot.Axis, data Span, length, spacing vg.Length) {
	span := data.Padded(dataPadding)
	if a.Span.filled {
		span = a.Span.Padded(0)
	}
	count := max(float64((length-tickLabelsRoom)/spacing), fewestTicks)
	out.Min, out.Max = span.Min, span.Max
	out.Tick.Marker = plot.TickerFunc(func(lo, hi float64) []plot.Tick { return roundTicks(lo, hi, count, a.Whole) })
	if a.Root {
		out.Min = -span.Max / 2000 // about 2% of the axis, so that a mark at 0 shows whole
		out.Scale = rootScale{}
		out.Tick.Marker = rootTicks(span.Max, count)
	}
	if a.Names != nil {
		const beyond = 0.6 // the first and the last name
		ticks := make(plot.ConstantTicks, len(a.Names))
		for i, name := range a.Names {
			ticks[i] = plot.Tick{Value: float64(i), Label: fit(name, regular(9), nameRoom)}
		}
		out.Min, out.Max = -beyond, float64(len(ticks))-(1-beyond)
		out.Tick.Marker = ticks
	}
	out.Padding = 0
	out.Label.Text, out.Label.Padding = fit(a.Label, regular(10), length-labelMargin), 3
	out.Label.TextStyle.Font, out.Label.TextStyle.Color = regular(10).Font, Ink
	out.Tick.Label.Font, out.Tick.Label.Color = regular(9).Font, Grey
	out.LineStyle = draw.LineStyle{Color: Faded(Grey, 0.6), Width: 0.6}
	out.Tick.LineStyle, out.Tick.Length = out.LineStyle, 3
}

// roundTicks returns about count multiples of 1, 2 or 5 times a power of ten, with the digits that tell them apart.
func roundTicks(lo, hi, count float64, whole bool) (ticks []plot.Tick) {
	const (
		longLabels            = 1e5       // from this size on, half as many fit
		leastPlain, mostPlain = 1e-3, 1e8 // other sizes are written with an exponent
		fewestShare           = 0.7       // of count, that a round step may leave
		roundingParts         = 1e6       // of a step, by one of which the last tick may pass hi
	)
	size := max(math.Abs(lo), math.Abs(hi))
	if size >= longLabels {
		count = max(count/2, 2)
	}
	rough := (hi - lo) / count
	if whole {
		rough = max(rough, 1)
	}
	longest := rough / fewestShare
	power := math.Floor(math.Log10(longest))
	factors := []float64{5, 2, 1}
	step := math.Pow(10, power)
	step *= factors[max(slices.IndexFunc(factors, func(f float64) bool { return f*step <= longest }), 0)]
	for i := range int(4*count) + 2 { // more than can fit
		v := (math.Ceil(lo/step) + float64(i)) * step
		if v > hi+step/roundingParts {
			break
		}
		label := strconv.FormatFloat(v, 'f', max(int(-power), 0), 64)
		if size < leastPlain || size >= mostPlain {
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
