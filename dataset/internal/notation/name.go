package notation

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"example.com/planner/trajectory"
)

// IsWhole reports whether v is an integer that a float64 holds exactly, with its neighbours.
func IsWhole(v float64) bool { return v == math.Trunc(v) && math.Abs(v) <= 1<<53 }

// ParseID reads a run's name from untyped text. 7 and 7.0 are the integer 7; 007 stays text.
func ParseID(text string) trajectory.ID {
	whole := text
	if at := strings.IndexAny(text, ".,"); at >= 0 && strings.Trim(text[at+1:], "0") == "" {
		whole = text[:at]
	}
	if n, err := strconv.ParseInt(whole, 10, 64); err == nil && strconv.FormatInt(n, 10) == whole {
		return trajectory.IntID(n)
	}
	if strings.ContainsAny(text, "eE") && strings.Contains(text, ".") { // NumPy's savetxt: 7.000000000000000000e+00
		if v, err := strconv.ParseFloat(text, 64); err == nil && IsWhole(v) {
			return trajectory.IntID(int64(v))
		}
	}
	if !utf8.ValidString(text) { // escaped, so that names stay distinct
		text = strings.Trim(strconv.Quote(text), `"`)
	}
	return trajectory.TextID(strings.ReplaceAll(UnguardCell(text), "\u00a0", " "))
}

const formulaStarts = "=+-@\t\r"

// GuardCell keeps a spreadsheet from running a name as a formula.
func GuardCell(text string) string {
	if text != "" && strings.ContainsAny(text[:1], formulaStarts) {
		return "'" + text
	}
	return text
}

// UnguardCell is the inverse of GuardCell.
func UnguardCell(text string) string {
	if rest, ok := strings.CutPrefix(text, "'"); ok && GuardCell(rest) == text {
		return rest
	}
	return text
}
