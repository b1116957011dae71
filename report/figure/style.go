package figure

import (
	"image/color"
	"strings"
	"unicode"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// Color is a colour with an opacity.
type Color = color.NRGBA

// Colours with a fixed meaning: Red is for failures and limits, and Green for goals.
var (
	White = Color{R: 255, G: 255, B: 255, A: 255}
	Ink   = Color{R: 0x1f, G: 0x29, B: 0x37, A: 255}
	Grey  = Color{R: 0x64, G: 0x6e, B: 0x7d, A: 255}
	Red   = Color{R: 0xd1, G: 0x24, B: 0x2f, A: 255}
	Green = Color{R: 0x1f, G: 0x9d, B: 0x55, A: 255}
)

// Hue returns the colour of the i-th series. They repeat after eleven.
func Hue(i int) Color {
	hues := [...]uint32{
		0x1f6fd0, 0xe8890c, 0x8e55c4, 0x0f9b9b, 0xd9559f, 0x8a6a3b, 0x59b4e8, 0x8f9c1f, 0x37406e, 0x7b8794, 0xb5542b,
	}
	rgb := hues[i%len(hues)]
	return Color{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: 255}
}

// Faded returns a colour with an opacity between 0 and 1.
func Faded(c Color, opacity float64) Color {
	c.A = uint8(255 * opacity)
	return c
}

func regular(size vg.Length) text.Style {
	face := font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
	return text.Style{Color: Ink, Font: face, Handler: plot.DefaultTextHandler}
}

func bold(size vg.Length) text.Style {
	style := regular(size)
	style.Font.Weight = xfont.WeightBold
	return style
}

// fit returns a text as one line that XML can hold, with its middle cut out if it is wider than the room.
func fit(s string, style text.Style, room vg.Length) string {
	s = strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, s)
	const mostKept = 100 // runes at each end
	runes := []rune(s)
	for keep := min(len(runes)/2, mostKept); keep > 0 && style.Width(s) > room; keep-- {
		s = string(runes[:keep]) + "…" + string(runes[len(runes)-keep:])
	}
	return s
}
