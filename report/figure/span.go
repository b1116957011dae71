package figure

import "math"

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
	const rounding = 1e-12 // of the values, within which they count as one
	pad, size := share*s.Size(), max(math.Abs(s.Min), math.Abs(s.Max))
	if size == 0 {
		pad = 1
	} else if s.Size() <= rounding*size {
		pad = size / 10
	}
	return SpanOf(s.Min-pad, s.Max+pad)
}

// finite leaves room to subtract and to scale.
func finite(v float64) bool { return math.Abs(v) < 1e300 }
