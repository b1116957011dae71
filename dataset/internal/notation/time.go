package notation

import (
	"math"
	"strconv"
	"strings"
	"time"
)

var (
	slashDate = LazyPattern(`^(\d\d?)[/-](\d\d?)[/-]\d{2,4}\b`)
	elapsed   = LazyPattern(`^(?:(\d+) days?,? )?(\d+):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?$`)
)

// dateLayouts take fractions of a second without naming them. Times without a zone are read as UTC.
var dateLayouts = []string{
	"2006-01-02 15:04:05", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z0700", "2006-01-02 15:04:05Z07",
	"2006-01-02 15:04:05 -0700", "2006-01-02 15:04:05 UTC", "2006-01-02 15:04", "2006-01-02",
	"2006/1/2 15:04:05", "2006/1/2 15:04", "2006/1/2", "2.1.2006 15:04:05", "2.1.2006 15:04", "2.1.2006",
	"2-Jan-2006 15:04:05", "2-Jan-06 15:04:05", "2 Jan 2006 15:04:05",
}

// ParseTime reads a date as seconds since 1970, and h:mm:ss as seconds.
func ParseTime(text string) (seconds float64, ok bool) {
	if len(text) < len("0:00") || text[0] < '0' || text[0] > '9' {
		return 0, false
	}
	if !strings.ContainsAny(text, ":-/") && strings.Count(text, ".") != 2 {
		return 0, false
	}
	if at := len(time.DateOnly); len(text) > at && text[at] == 'T' {
		text = text[:at] + " " + text[at+1:]
	}
	for _, layout := range dateLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return unixSeconds(t), true
		}
	}
	parts := elapsed().FindStringSubmatch(text)
	if parts == nil {
		return 0, false
	}
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		v, _ := strconv.ParseFloat(strings.Replace(parts[i+1], ",", ".", 1), 64) // an absent part is 0
		seconds += v * unit.Seconds()
	}
	return seconds, true
}

// DateOrder returns the DayAndMonth that a cell such as 13/01/2024 shows, if any, and whether it is such a date.
func DateOrder(cell string) (dayAndMonth string, isDate bool) {
	if strings.Count(cell, "/")+strings.Count(cell, "-") < 2 { // which spares numbers the pattern
		return "", false
	}
	parts := slashDate().FindStringSubmatch(cell)
	for i, order := range []string{"2/1", "1/2"} {
		if parts != nil && len(parts[i+1]) == 2 && parts[i+1] > "12" {
			dayAndMonth = order
		}
	}
	return dayAndMonth, parts != nil
}

func (n Notation) parseSlashDate(text string) (float64, error) {
	if n.DayAndMonth == "" {
		return math.NaN(), ErrDateOrder
	}
	text = strings.ReplaceAll(text, "-", "/")
	for _, year := range []string{"/2006", "/06"} {
		for _, clock := range []string{" 15:04:05", " 3:04:05 PM", " 15:04", " 3:04 PM", ""} {
			if t, err := time.Parse(n.DayAndMonth+year+clock, text); err == nil {
				return unixSeconds(t), nil
			}
		}
	}
	return math.NaN(), ErrDateOrder
}

func unixSeconds(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())/1e9 }
