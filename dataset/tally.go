package dataset

import (
	"math"

	"example.com/planner/dataset/internal/table"
)

// Column describes one column of numbers, or one item of a list.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Min, Max and Mean are over the finite values, and 0 if there are none.
	Min  float64 `json:"min"`
	Max  float64 `json:"max"`
	Mean float64 `json:"mean"`
	// Missing counts the values that are empty, not numbers or not finite, except in runs' last rows,
	// where controls have none. MissingAtEnd counts those.
	Missing      int  `json:"missing"`
	MissingAtEnd int  `json:"missing_at_end"`
	Constant     bool `json:"constant"`
	// PerRun is set where the value never changes within a run.
	PerRun bool `json:"per_run"`
	// Counter is set where the value rises by 1 with every row.
	Counter bool `json:"counter"`
	// Wraps is set where the value spans one turn, and jumps from end to end. Degrees says that the turn is 360.
	Wraps   bool `json:"wraps"`
	Degrees bool `json:"degrees"`
	// Held is the share of steps over which the value stays the same.
	Held float64 `json:"held"`
	// Interval is the usual time from one value to the next, or 0 without a clock.
	Interval float64 `json:"interval"`

	missingAtStart int
	origin         string
	isClock        bool
}

// A tally accumulates a Column.
type tally struct {
	finite, missing, missingAtStart, missingAtEnd int
	least, most, sum, interval                    float64
	// Of the differences between neighbouring rows: all, those of 0, and those of 1.
	differences, held, counted int
	// For each of periods, jumps counts the differences of most of a turn, less those of about half a turn.
	jumps [2]int
}

var periods = [2]float64{turnRadians, turnDegrees}

// Shares of a turn: a difference of most of one or of about half, and the range that an angle spans.
const (
	mostOfATurn, aboutHalfATurn = 0.75, 0.25
	leastSpan, mostSpan         = 0.9, 1.005
)

func (t *tally) add(f *frame, variable int) {
	if t.finite == 0 {
		t.least, t.most = math.Inf(1), math.Inf(-1)
	}
	least, most := t.least, t.most
	for _, run := range f.runs {
		own, previous, sum := f.of(variable, run), math.NaN(), 0.0
		t.finite += len(own)
		if !isFinite(own[0]) && len(own) > 1 {
			t.missingAtStart++
		}
		for i, v := range own {
			if !isFinite(v) {
				t.finite--
				if i == len(own)-1 {
					t.missingAtEnd++
				} else {
					t.missing++
				}
				continue
			}
			if v < least {
				least = v
			}
			if v > most {
				most = v
			}
			t.addDifference(v - previous)
			sum += v
			previous = v
		}
		t.sum += sum
	}
	t.least, t.most = least, most
}

func (t *tally) addDifference(d float64) {
	for i, period := range periods {
		if size := math.Abs(d); size > mostOfATurn*period {
			t.jumps[i]++
		} else if size > aboutHalfATurn*period {
			t.jumps[i]--
		}
	}
	switch {
	case d == 0:
		t.held++
	case d == 1:
		t.counted++
	case math.IsNaN(d):
		return
	}
	t.differences++
}

// period returns the turn that the values span and jump across, or 0.
func (t *tally) period() float64 {
	for i, period := range periods {
		if t.jumps[i] > 0 && t.spans(period) {
			return period
		}
	}
	return 0
}

func (t *tally) spans(period float64) bool {
	turns := (t.most - t.least) / period
	return turns > leastSpan && turns < mostSpan
}

func (t *tally) isCounter() bool { return t.differences > 0 && t.counted == t.differences }

func (t *tally) column(name string, f table.Field) Column {
	c := Column{
		Name: name, Type: f.TypeName, origin: f.Origin, isClock: f.Kind == table.Clock, Interval: t.interval,
		Missing: t.missing, MissingAtEnd: t.missingAtEnd, missingAtStart: t.missingAtStart,
		Constant: t.finite == 0 || t.least == t.most,
	}
	if t.finite == 0 {
		return c
	}
	c.Min, c.Max = t.least, t.most
	c.Mean = min(max(t.sum/float64(t.finite), c.Min), c.Max)
	if math.IsNaN(c.Mean) { // the sum overflowed both ways
		c.Mean = c.Min/2 + c.Max/2
	}
	c.Held = float64(t.held) / float64(max(t.differences, 1))
	c.PerRun = c.Held == 1
	c.Counter = t.isCounter() && t.differences > 1
	c.Wraps, c.Degrees = t.period() > 0, t.period() == turnDegrees
	return c
}
