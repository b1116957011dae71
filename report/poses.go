package report

import (
	"fmt"
	"math"
	"slices"

	"example.com/planner/report/figure"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// posesDrawn is how many moments of a run are drawn over each other.
const posesDrawn = 8

// The axes of the world.
const (
	xAxis = iota
	yAxis
	zAxis
)

var axisNames = [...]string{xAxis: "x", yAxis: "y", zAxis: "z"}

// AddPoses puts a picture of the first run before the page's other figures, if the system's states can be drawn.
func (p *Page) AddPoses(sys *system.System, runs *trajectory.Set) error {
	scene, ok := sys.Simulator.(system.Posable)
	if !ok || runs == nil {
		return nil
	}
	var poses [][]system.Solid
	for i := range posesDrawn {
		var state []float64
		for k := range runs.StateNames {
			state = append(state, runs.State(momentOf(i, posesDrawn, runs.Steps), k)[0])
		}
		solids, err := scene.Solids(state)
		if err != nil {
			return err
		}
		poses = append(poses, solids)
	}
	above := poseView("From above", poses, xAxis, yAxis)
	along := xAxis
	if above.Y.Span.Size() > above.X.Span.Size() {
		along = yAxis
	}
	side := poseView("From the side", poses, along, zAxis)
	picture := figure.Figure{
		Name: "poses", Title: "What happened", Panels: []figure.Panel{side, above}, Aspect: 0.9,
		Caption: fmt.Sprintf("The first trial at %d evenly spaced steps, from pale to dark.", posesDrawn),
	}
	const flat = 0.6 // lower views stand one over the other
	if tall := max(side.Y.Span.Size(), above.Y.Span.Size()) / side.X.Span.Size(); tall < flat {
		picture.Columns, picture.Aspect = 1, tall+0.1
	}
	p.Figures = slices.Insert(p.Figures, 0, picture)
	return nil
}

// poseView projects some poses on two axes of the world.
func poseView(title string, poses [][]system.Solid, across, up int) figure.Panel {
	panel := figure.Panel{Title: title, Equal: true}
	panel.X.Label, panel.Y.Label = axisNames[across], axisNames[up]
	for i, solids := range poses {
		shade := figure.Faded(figure.Hue(0), 0.15+0.7*float64(i)/posesDrawn)
		for _, solid := range solids {
			switch {
			case solid.Fixed && i > 0:
			case solid.Corners != nil:
				outline := silhouette(solid, across, up)
				area := figure.Area{Rings: [][]figure.XY{outline}, Fill: shade, Edge: figure.Faded(figure.White, 0.6)}
				if solid.Fixed {
					area.Fill, area.Label = figure.Faded(figure.Grey, 0.6), "fixed"
				}
				for _, at := range outline {
					panel.X.Span.Add(at.X)
					panel.Y.Span.Add(at.Y)
				}
				panel.Add(area)
			case up == zAxis:
				panel.Add(figure.Level(solid.Radius, figure.Grey, "floor"))
			}
		}
	}
	panel.X.Span, panel.Y.Span = panel.X.Span.Padded(0.04), panel.Y.Span.Padded(0.06)
	return panel
}

// silhouette returns a solid's farthest point in each of some directions of a plane.
func silhouette(solid system.Solid, across, up int) (ring []figure.XY) {
	const directions = 20
	for i := range directions {
		sin, cos := math.Sincos(2 * math.Pi * (float64(i) + 0.5) / directions)
		corner := slices.MaxFunc(solid.Corners, func(a, b [3]float64) int {
			return int(math.Copysign(1, (a[across]-b[across])*cos+(a[up]-b[up])*sin))
		})
		ring = append(ring, figure.XY{X: corner[across] + solid.Radius*cos, Y: corner[up] + solid.Radius*sin})
	}
	return ring
}
