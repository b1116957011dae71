// Package notation reads a cell of text as people write it: a number, a time or the name of a run.
package notation

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

var (
	ErrNotNumber = errors.New("which is not a number; correct the cell")
	ErrGrouping  = errors.New("whose separator may mark decimals or thousands; " +
		"save numbers without thousands separators")
	ErrDateOrder = errors.New("a date whose day and month could be swapped; write dates as 2024-02-01 13:45:00")
)

// WordValues are the words that stand for numbers or for missing values, in lower case.
var WordValues = func() map[string]float64 {
	values := map[string]float64{"true": 1, "false": 0, "on": 1, "off": 0, "yes": 1, "no": 0}
	for _, word := range []string{
		"", "-", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "nat", "null", "none", `\n`, "missing", "unavailable",
		"unknown",
	} {
		values[word] = math.NaN()
	}
	return values
}()

var (
	typography = strings.NewReplacer("−", "-", "’", "'", "\u00a0", " ", "\u202f", " ", "\u2009", " ")
	// grouped matches thousands separators, with the decimal mark and fraction if there are any.
	grouped = LazyPattern(`^([-+]?[1-9]\d{0,2}(?:[., ']\d{3})+?)(?:([.,])(\d*))?$`)
)

// A Notation is how a file writes what could be read in two ways.
type Notation struct {
	// Mark is the decimal mark. The other one is accepted where it cannot mark thousands.
	Mark byte
	// DayAndMonth is "2/1", "1/2", or empty where no date shows which comes first.
	DayAndMonth string
}

var Plain = Notation{Mark: '.'}

// Parse reads a number as people write it, or a time as seconds. Missing and unreadable cells are NaN.
func (n Notation) Parse(text string) (float64, error) {
	if v, ok := parsePlain(text, n.Mark); ok {
		return v, nil
	}
	if v, ok := parseDecimal(text, n.Mark); ok {
		return v, nil
	}
	text, mark := strings.TrimSpace(text), n.Mark
	if v, ok := WordValues[strings.ToLower(text)]; ok {
		return v, nil
	}
	if seconds, ok := ParseTime(text); ok {
		return seconds, nil
	}
	if slashDate().MatchString(text) {
		return n.parseSlashDate(text)
	}
	text = typography.Replace(text)
	if MayBeThousands(text) && !strings.Contains(text, string(mark)) {
		return math.NaN(), ErrGrouping
	}
	if v, ok := parseDecimal(strings.Replace(ungroup(text), ",", ".", 1), '.'); ok {
		return v, nil
	}
	return math.NaN(), ErrNotNumber
}

// parseDecimal is strconv.ParseFloat without Go's hexadecimal and underscores.
func parseDecimal(text string, mark byte) (float64, bool) {
	isHexadecimal := len(text) > 2 && (text[1]|' ' == 'x' || text[2]|' ' == 'x') // |' ' lowers a letter
	if text == "" || isHexadecimal || strings.IndexByte(text, '_') >= 0 {
		return 0, false
	}
	if mark == ',' {
		if strings.Contains(text, ".") {
			return 0, false
		}
		text = strings.Replace(text, ",", ".", 1)
	}
	v, err := strconv.ParseFloat(text, 64)
	return v, err == nil
}

// groupDigits lie between two thousands separators.
const groupDigits = 3

// MayBeThousands reports whether text is like 1,234 or 1.234.
func MayBeThousands(text string) bool {
	text = strings.TrimLeft(text, "+-")
	at := len(text) - len(",234")
	hasGroup := at >= 1 && at <= groupDigits && (text[at] == ',' || text[at] == '.')
	return hasGroup && text[0] != '0' && isDigits(text[:at]) && isDigits(text[at+1:])
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// ungroup drops the thousands separators of a number such as 1.234,5 or 1 234 567.
func ungroup(text string) string {
	if MayBeThousands(text) {
		return text
	}
	parts := grouped().FindStringSubmatch(text)
	if parts == nil {
		return text
	}
	whole, mark, fraction := parts[1], parts[2], parts[3]
	separator := whole[len(whole)-groupDigits-1:][:1]
	if mark == separator {
		if len(fraction) != groupDigits {
			return text
		}
		whole, mark, fraction = text, "", ""
	}
	return strings.ReplaceAll(whole, separator, "") + mark + fraction
}
