package figure_test

import (
	"fmt"
	"log"
	"strings"

	"example.com/planner/report/figure"
)

func Example() {
	panel := figure.Panel{X: figure.Axis{Label: "step"}, Y: figure.Axis{Label: "height"}}
	climb := []figure.XY{{X: 0, Y: 0}, {X: 1, Y: 3}, {X: 2, Y: 4}}
	panel.Add(figure.Line{Points: climb, Color: figure.Hue(0), Label: "climb"}, figure.Level(5, figure.Red, "ceiling"))

	var svg strings.Builder
	if err := (figure.Figure{Panels: []figure.Panel{panel}}).WriteSVG(&svg); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Contains(svg.String(), ">ceiling</text>"))
	// Output: true
}
