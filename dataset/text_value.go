package dataset

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"example.com/planner/trajectory"
)

var (
	errNotNumber = errors.New("which is not a number; correct the cell")
	errGrouping  = errors.New("whose separator may mark decimals or thousands; save numbers without thousands separators")
	errDateOrder = errors.New("a date whose day and month could be swapped; write dates as 2024-02-01 13:45:00")
)

// wordValues are the words that stand for numbers or for missing values, in lower case.
var wordValues = map[string]float64{
	"true": 1, "false": 0, "": math.NaN(), "-": math.NaN(), "na": math.NaN(), "n/a": math.NaN(), "#n/a": math.NaN(),
	"<na>": math.NaN(), "nan": math.NaN(), "nat": math.NaN(), "null": math.NaN(), "none": math.NaN(), `\n`: math.NaN(),
}

func lazyPattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	typography = strings.NewReplacer("−", "-", "’", "'", "\u00a0", " ", "\u202f", " ", "\u2009", " ")
	// grouped matches thousands separators, with the decimal mark and fraction if there are any.
	grouped   = lazyPattern(`^([-+]?[1-9]\d{0,2}(?:[., ']\d{3})+?)(?:([.,])(\d*))?$`)
	slashDate = lazyPattern(`^(\d\d?)[/-](\d\d?)[/-]\d{2,4}\b`)
	elapsed   = lazyPattern(`^(?:(\d+) days?,? )?(\d+):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?$`)
)

// A notation is how a file writes what could be read in two ways.
type notation struct {
	// mark is the decimal mark. The other one is accepted where it cannot mark thousands.
	mark byte
	// dayAndMonth is "2/1", "1/2", or empty where no date shows which comes first.
	dayAndMonth string
}

var plainNotation = notation{mark: '.'}

// parse reads a number as people write it, or a time as seconds. Missing and unreadable cells are NaN.
func (n notation) parse(text string) (float64, error) {
	text, mark := strings.TrimSpace(text), n.mark
	if mark == '.' && !strings.ContainsAny(text, "xX_") { // not Go's hexadecimal and underscores
		if v, err := strconv.ParseFloat(text, 64); err == nil {
			return v, nil
		}
	}
	if v, ok := wordValues[strings.ToLower(text)]; ok {
		return v, nil
	}
	if seconds, ok := parseTime(text); ok {
		return seconds, nil
	}
	if slashDate().MatchString(text) {
		return n.parseSlashDate(text)
	}
	text = typography.Replace(text)
	if mayBeThousands(text) && !strings.Contains(text, string(mark)) {
		return math.NaN(), errGrouping
	}
	v, err := strconv.ParseFloat(strings.Replace(ungroup(text), ",", ".", 1), 64)
	if err != nil || strings.ContainsAny(text, "xX_") {
		return math.NaN(), errNotNumber
	}
	return v, nil
}

// mayBeThousands reports whether text is like 1,234 or 1.234.
func mayBeThousands(text string) bool {
	text = strings.TrimLeft(text, "+-")
	at := len(text) - 4
	return at >= 1 && at <= 3 && text[0] != '0' && (text[at] == ',' || text[at] == '.') && isDigits(text[:at]) && isDigits(text[at+1:])
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// ungroup drops the thousands separators of a number such as 1.234,5 or 1 234 567.
func ungroup(text string) string {
	if mayBeThousands(text) {
		return text
	}
	parts := grouped().FindStringSubmatch(text)
	if parts == nil {
		return text
	}
	whole, mark, fraction := parts[1], parts[2], parts[3]
	separator := whole[len(whole)-4:][:1]
	if mark == separator {
		if len(fraction) != 3 {
			return text
		}
		whole, mark, fraction = text, "", ""
	}
	return strings.ReplaceAll(whole, separator, "") + mark + fraction
}

// dateLayouts take fractions of a second without naming them. Times without a zone are read as UTC.
var dateLayouts = []string{
	"2006-01-02 15:04:05", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z0700", "2006-01-02 15:04:05Z07",
	"2006-01-02 15:04:05 -0700", "2006-01-02 15:04:05 UTC", "2006-01-02 15:04", "2006-01-02",
	"2006/1/2 15:04:05", "2006/1/2 15:04", "2006/1/2", "2.1.2006 15:04:05", "2.1.2006 15:04", "2.1.2006",
	"2-Jan-2006 15:04:05", "2-Jan-06 15:04:05", "2 Jan 2006 15:04:05",
}

// parseTime reads a date as seconds since 1970, and h:mm:ss as seconds.
func parseTime(text string) (seconds float64, ok bool) {
	if len(text) < 4 || text[0]-'0' > 9 || !strings.ContainsAny(text, ":-/") && strings.Count(text, ".") != 2 {
		return 0, false
	}
	if len(text) > 10 && text[10] == 'T' {
		text = text[:10] + " " + text[11:]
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
	for i, unit := range []float64{86400, 3600, 60, 1} {
		v, _ := strconv.ParseFloat(strings.Replace(parts[i+1], ",", ".", 1), 64) // an absent part is 0
		seconds += v * unit
	}
	return seconds, true
}

func (n notation) parseSlashDate(text string) (float64, error) {
	if n.dayAndMonth == "" {
		return math.NaN(), errDateOrder
	}
	text = strings.ReplaceAll(text, "-", "/")
	for _, year := range []string{"/2006", "/06"} {
		for _, clock := range []string{" 15:04:05", " 3:04:05 PM", " 15:04", " 3:04 PM", ""} {
			if t, err := time.Parse(n.dayAndMonth+year+clock, text); err == nil {
				return unixSeconds(t), nil
			}
		}
	}
	return math.NaN(), errDateOrder
}

func unixSeconds(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())/1e9 }

// parseID reads a run's name from untyped text. 7 and 7.0 are the integer 7; 007 stays text.
func parseID(text string) trajectory.ID {
	whole := text
	if at := strings.IndexAny(text, ".,"); at >= 0 && strings.Trim(text[at+1:], "0") == "" {
		whole = text[:at]
	}
	if n, err := strconv.ParseInt(whole, 10, 64); err == nil && strconv.FormatInt(n, 10) == whole {
		return trajectory.IntID(n)
	}
	if strings.ContainsAny(text, "eE") && strings.Contains(text, ".") { // NumPy's savetxt: 7.000000000000000000e+00
		if v, err := strconv.ParseFloat(text, 64); err == nil && v == math.Trunc(v) && math.Abs(v) <= 1<<53 {
			return trajectory.IntID(int64(v))
		}
	}
	if !utf8.ValidString(text) { // escaped, so that names stay distinct
		text = strings.Trim(strconv.Quote(text), `"`)
	}
	return trajectory.TextID(strings.ReplaceAll(unguardCell(text), "\u00a0", " "))
}

const formulaStarts = "=+-@\t\r"

// guardCell keeps a spreadsheet from running a name as a formula.
func guardCell(text string) string {
	if text != "" && strings.ContainsAny(text[:1], formulaStarts) {
		return "'" + text
	}
	return text
}

func unguardCell(text string) string {
	if rest, ok := strings.CutPrefix(text, "'"); ok && guardCell(rest) == text {
		return rest
	}
	return text
}
