package figure

import (
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// keyEntry is a labelled sample, at a distance right of and below the key's corner.
type keyEntry struct {
	label  string
	sample Mark
	at     vg.Point
}

// The key's lengths, in points.
const (
	keyLine      = 16
	sampleWidth  = 18
	sampleHeight = 11
	labelGap     = 5
	labelRoom    = 300
	entryGap     = 14
	belowKey     = 6
)

// layOutKey flows the distinct labels into lines of a width.
func layOutKey(panels []Panel, width vg.Length) (key []keyEntry, height vg.Length) {
	seen, next := map[string]bool{"": true}, vg.Point{}
	for _, panel := range panels {
		for _, mark := range panel.Marks {
			label, sample := mark.sample()
			if seen[label] {
				continue
			}
			seen[label] = true
			label = fit(label, regular(10), labelRoom)
			size := sampleWidth + labelGap + regular(10).Width(label)
			if next.X+size > width {
				next = vg.Point{Y: next.Y + keyLine}
			}
			key = append(key, keyEntry{label, sample, next})
			height = next.Y + keyLine + belowKey
			next.X += size + entryGap
		}
	}
	return key, height
}

func drawKey(c draw.Canvas, key []keyEntry) {
	for _, entry := range key {
		box := draw.Canvas{Canvas: c.Canvas}
		box.Min = vg.Point{X: c.Min.X + entry.at.X, Y: c.Max.Y - entry.at.Y - sampleHeight}
		box.Max = box.Min.Add(vg.Point{X: sampleWidth, Y: sampleHeight})
		entry.sample.draw(view{box, box.X, box.Y})
		c.FillText(regular(10), vg.Point{X: box.Max.X + labelGap, Y: box.Min.Y + 1}, entry.label)
	}
}
