package figure

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image"
	"image/png"
	"io"
	"math"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// texts parses a figure's SVG strictly, and returns what it says.
func texts(t require.TestingT, f Figure) (all []string) {
	var svg bytes.Buffer
	require.NoError(t, f.WriteSVG(&svg))
	require.NotRegexp(t, "NaN|Inf", svg.String())
	for decoder := xml.NewDecoder(&svg); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return all
		}
		require.NoError(t, err)
		if text, ok := token.(xml.CharData); ok {
			all = append(all, string(text))
		}
	}
}

func TestTextStaysText(t *testing.T) {
	panel := Panel{Title: "</text><script>", X: Axis{Label: "a\x00b & \xff"}, Marks: []Mark{Line{Label: `"$x^2$"`}}}
	assert.Subset(t, texts(t, Figure{Panels: []Panel{panel}}), []string{"</text><script>", "a b & \ufffd", `"$x^2$"`})
}

func TestAnyNumbersGiveAValidPicture(t *testing.T) {
	awkward := []float64{0, 1, 5e6, 5e6 + 1e-6, 1e-12, 5e-324, math.NaN(), math.Inf(1), math.Inf(-1)}
	value := rapid.OneOf(rapid.Float64(), rapid.SampledFrom(awkward))
	point := rapid.Custom(func(t *rapid.T) XY { return XY{value.Draw(t, "x"), value.Draw(t, "y")} })
	rapid.Check(t, func(t *rapid.T) {
		points := rapid.SliceOfN(point, 0, 5).Draw(t, "points")
		panel := Panel{Equal: rapid.Bool().Draw(t, "equal")}
		panel.Add(Line{Points: points, Color: Ink}, Points{At: points, Color: Ink})
		panel.Add(Area{Rings: [][]XY{points}, Fill: Ink, Edge: Ink})
		texts(t, Figure{Panels: []Panel{panel}})
	})
}

func TestTickLabelsAreTheirValues(t *testing.T) {
	spans := [][2]float64{
		{0, 1}, {-3, 14}, {5e6, 5e6 + 12}, {5e6, 5e6 + 0.01}, {6e-12, 8e-12}, {6e12, 8e12}, {-1e-5, 1e-5},
	}
	for _, span := range spans {
		ticks := roundTicks(span[0], span[1], 6, false)
		assert.GreaterOrEqual(t, len(ticks), 2, span)
		for _, tick := range ticks {
			said, err := strconv.ParseFloat(tick.Label, 64)
			require.NoError(t, err)
			assert.InDelta(t, tick.Value, said, 1e-5*(span[1]-span[0]), span)
		}
	}
}

func TestEqualScalesKeepACircleRound(t *testing.T) {
	circle := Area{Rings: [][]XY{Ellipse(XY{}, 1, 1)}, Fill: Red}
	panel := Panel{Equal: true, X: Axis{Span: SpanOf(-2, 2)}, Y: Axis{Span: SpanOf(-1.5, 1.5)}, Marks: []Mark{circle}}
	var file bytes.Buffer
	require.NoError(t, Figure{Panels: []Panel{panel}, Width: 400, Aspect: 0.4}.WritePNG(&file))
	picture, err := png.Decode(&file)
	require.NoError(t, err)
	var red image.Rectangle
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if r, g, _, _ := picture.At(x, y).RGBA(); r > 3*g {
				red = red.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	assert.Greater(t, red.Dy(), 100)
	assert.InEpsilon(t, red.Dy(), red.Dx(), 0.02)
}
