package report

import "example.com/planner/report/figure"

// fullWidth is that of a figure which fills the page, in points.
const fullWidth = 720

// mostSteps is how many steps a panel can tell apart.
const mostSteps = 300

// shareAxis holds shares from 0 to 1, with room for a mark at 1. Its square-root scale opens up the small ones.
func shareAxis(label string) figure.Axis {
	return figure.Axis{Label: label, Span: figure.SpanOf(0, 1.04), Root: true}
}

// segment returns the points of a straight line.
func segment(x0, y0, x1, y1 float64) []figure.XY { return []figure.XY{{X: x0, Y: y0}, {X: x1, Y: y1}} }

// single returns the points of a mark in one place.
func single(x, y float64) []figure.XY { return []figure.XY{{X: x, Y: y}} }

// policyMark shows where the policy stands.
func policyMark(x, y float64, label string) figure.Points {
	return figure.Points{At: single(x, y), Color: figure.Ink, Shape: figure.Diamond, Radius: 3.6, Label: label}
}

// perPoint turns a price for each unit of delta into one for each percentage point.
func perPoint(price float64) float64 { return price / 100 }
